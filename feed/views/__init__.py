"""Pages, partials and the JSON API."""
