"""MCC-PGPSE: parallel policies that maximise their pooled state entropy. See docs/pgpse.md.

Arrays of experience are policies × steps × runs × batch. A *run* is one seed at one setting.
Runs train side by side for speed, and never affect each other.
"""
