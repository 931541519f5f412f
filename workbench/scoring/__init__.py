"""From predictions to metrics, for every learner and evaluator."""
