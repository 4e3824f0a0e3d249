"""The Django app that records agent activity and shows it."""
