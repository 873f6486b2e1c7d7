"""How a study's results are shown: tables, figures and the page."""
