"""Questions about sets of scenes: do they differ (`compare`), and which scenes would make them alike (`match`)?

Both read `inputs`, and make a `selection` of sets and statistics from them.

`comparing` links scenes by `pairing` and finds the independent `units`. `verdicts` then judges plain arrays, with
`mean_tests`, `effect_sizes` and `permutation`.

`matching` searches plain arrays with `balancing`, and hands over what it chose as `chosen_files`.
"""
