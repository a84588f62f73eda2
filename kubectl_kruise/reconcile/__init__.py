"""The course of `reconcile` and its dry run: it joins the controller, the kinds and the log."""
