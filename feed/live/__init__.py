"""What reaches open pages, and when."""
