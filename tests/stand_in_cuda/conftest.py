# `test_on_the_stand_in.py` runs these in the stand-in's own interpreter.
collect_ignore = ["inside"]
