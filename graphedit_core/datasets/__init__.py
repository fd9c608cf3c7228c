"""Generated networks: the sample social network and the pretraining families."""
