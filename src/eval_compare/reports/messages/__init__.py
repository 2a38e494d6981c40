"""The English. Users' text in a sentence is quoted, and `build` redacts the sentence."""
