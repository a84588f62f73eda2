"""Each function takes one safeguard out of the process that calls it."""

from kubectl_kruise.controller.writing import execution


def drop_version_preconditions():
    send = execution.send
    execution.send = lambda client, action, resource_version, **options: send(client, action, None, **options)


def forget_own_creations():
    """Once, the cache is left to learn of our new pods and PVCs from its watches."""
    run = execution.Execution.run

    def forgetful(self):
        outcome = run(self)
        if outcome.seen and any(step.event == "Create" for step in outcome.completed):
            outcome.seen.clear()
            execution.Execution.run = run
        return outcome

    execution.Execution.run = forgetful
