"""The learner for those who do not want to choose: many members, and a stacker that weighs them."""
