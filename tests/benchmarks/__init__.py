"""Timings. Run them with nothing else going on: python -m tests.benchmarks"""
