"""Turns reports into tables, trees and JSON."""
