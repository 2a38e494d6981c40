"""Our own format and home-made files. One rule reads them: ask once, and never guess.

A field gets its role from the first of these that gives it one:

1. the user's settings,
2. the tool's format, where a recipe knows the tool,
3. a list of whole words that mean the same everywhere (`vocabulary` and `measures`).

Any other number, flag or verdict word is unknown, at any depth of nesting. It is neither dropped
nor given a direction: the core asks about it when it moves. Rows win over totals.

The steps are `layouts` (find the rows), `nesting` (give nested values columns of their own),
`totals`, `roles`, `verdicts` (those in unknown words), `identity`, `outcomes` and `tabular`.
"""
