"""Text classifiers: a majority guess, naive Bayes, logistic regression and two SVMs."""
