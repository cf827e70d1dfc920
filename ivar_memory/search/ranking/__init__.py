"""From a query's text to scored pages and their excerpts."""
