"""Widgets and controllers that create, correct and review flags."""
