"""Classical taggers. They share their features, their tag codec and one Viterbi."""
