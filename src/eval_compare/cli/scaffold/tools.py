"""The template for each eval tool. Its commands run in the repository's root."""

from dataclasses import dataclass

PATH = "{path}"
"""In a command, the suite's file or folder."""

_PROMPTFOO = "npx --yes promptfoo eval --config {path}"
_INSPECT = "inspect eval {path} --model openai/gpt-4o-mini"
_LM_EVAL = (
    "lm_eval --model openai-chat-completions --model_args model=gpt-4o-mini "
    "--apply_chat_template --tasks {path} --log_samples"
)


@dataclass(frozen=True, kw_only=True)
class Tool:
    usual_path: str
    """The suite's place if none is found or named. It has a suffix if the tool takes a file."""
    packages: str = ""
    """What pip installs."""
    uses_node: bool = False
    command: str
    """It writes the results into the folder eval-results."""
    exit_code_of_failures: int | None = None
    """The code with which the tool says that it ran, and that some cases failed."""
    recheck: str = ""
    todo: str = ""
    """What the user has to fill in or check in the command."""

    @property
    def takes_a_file(self) -> bool:
        return "." in self.usual_path


TOOLS = {
    "promptfoo": Tool(
        usual_path="promptfooconfig.yaml",
        uses_node=True,
        # From its cache, promptfoo would repeat old answers and hide the noise.
        command=f"{_PROMPTFOO} --no-cache --output eval-results/results.json",
        exit_code_of_failures=100,
        recheck=_PROMPTFOO + " {select} --output {output}",
    ),
    "pytest": Tool(
        usual_path="evals",
        packages="pytest",
        command="python -m pytest {path} --junitxml=eval-results/results.xml",
        exit_code_of_failures=1,
        recheck="python -m pytest {select} --junitxml={output}",
    ),
    "inspect": Tool(
        usual_path="evals",
        packages="inspect-ai openai",
        command=f"{_INSPECT} --log-dir eval-results",
        recheck=_INSPECT + " {select} --log-dir {output}",
        todo="Name your model, here and in recheck-command.",
    ),
    "lm-eval": Tool(
        usual_path="tasks",
        packages="'lm-eval[api]'",
        command=f"{_LM_EVAL} --output_path eval-results",
        recheck=_LM_EVAL + " {select} --output_path {output}",
        todo="Name your model, here and in recheck-command.",
    ),
    "deepeval": Tool(
        usual_path="tests",
        packages="deepeval",
        command="DEEPEVAL_RESULTS_FOLDER=eval-results deepeval test run {path}",
        exit_code_of_failures=1,
    ),
    "deepeval-script": Tool(
        usual_path="evals.py",
        packages="deepeval",
        command="DEEPEVAL_RESULTS_FOLDER=eval-results python {path}",
    ),
    "pydantic-evals": Tool(
        usual_path="evals.py",
        packages="pydantic-evals",
        command="python {path}",
        todo="Write EvaluationReportAdapter.dump_json(report) to eval-results/results.json.",
    ),
    "ragas": Tool(
        usual_path="evals.py",
        # Ragas 0.4.3 imports a module that langchain-community 0.4.2 removed.
        packages="ragas 'langchain-community<0.4.2'",
        command="python {path}",
        todo="Write result.to_pandas().to_csv() to eval-results/results.csv.",
    ),
    # Nothing says that a package of this name on an index is the tool, so none is installed.
    "promptlens": Tool(
        usual_path="config.yaml",
        command="promptlens run {path}\ncp -rL promptlens_results/latest/. eval-results",
        todo="Add PromptLens to INSTALL above.",
    ),
    "custom": Tool(
        usual_path="evals.py",
        command="python {path}",
        todo="Make this command run your evals and write the results into eval-results.",
    ),
}
