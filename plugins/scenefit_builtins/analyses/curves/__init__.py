"""What the analyses of curves share: their sums, their rows in the result tables, and how those are presented."""
