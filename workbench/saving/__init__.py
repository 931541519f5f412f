"""Result files and checkpoints."""
