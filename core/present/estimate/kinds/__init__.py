"""The answer to each kind of question, where its words, figures or charts differ from the usual."""
