"""A stand-in for `docker`. It builds nothing, and `run` starts the action on this machine.

The action gets only the variables that the runner passes to the container. A path in one of the
container's mounts becomes the folder that is mounted there.
"""

import argparse
import os
import sys


def on_this_machine(value, volumes):
    for volume in volumes:
        source, target = volume.split(":")
        if value == target or value.startswith(f"{target}/"):
            return source + value.removeprefix(target)
    return value


def run(arguments):
    parser = argparse.ArgumentParser()
    parser.add_argument("-e", dest="variables", action="append")
    parser.add_argument("-v", dest="volumes", action="append")
    parser.add_argument("--rm", action="store_true")
    for name in ("--name", "--label", "--workdir", "image"):
        parser.add_argument(name)
    container = parser.parse_args(arguments)

    variables = {}
    for variable in container.variables:
        name, has_value, value = variable.partition("=")
        variables[name] = on_this_machine(
            value if has_value else os.environ[name], container.volumes
        )
    os.chdir(on_this_machine(container.workdir, container.volumes))
    command = [sys.executable, "-I", "-u", "-m", "eval_compare", "action"]
    os.execve(sys.executable, command, variables)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["run", *arguments]:
            run(arguments)
        case ["build", *arguments]:
            dockerfile = arguments[arguments.index("-f") + 1]
            sys.exit(None if os.path.isfile(dockerfile) else f"There is no {dockerfile}.")
        case arguments:
            sys.exit(f"The stand-in for docker does not know {arguments}.")
