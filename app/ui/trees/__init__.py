"""Layout, comparison, painting and export of trees."""
