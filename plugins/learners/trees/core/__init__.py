"""What all trees share: storage, leaf statistics, votes, split search and routing."""
