"""HTML pages that open offline: their templates, and the report of a solution."""
