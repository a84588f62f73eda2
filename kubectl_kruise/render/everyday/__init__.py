"""The output of the everyday commands, in the words and layout that scripts written for the official plugin read."""
