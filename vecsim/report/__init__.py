"""A results folder as tables, figures and a page."""
