from eval_compare.cli import run

run()
