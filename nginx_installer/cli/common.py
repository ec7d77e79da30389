"""What the commands share: kubectl's flags, and errors without a traceback."""

import asyncio
import contextlib
import ssl
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any, TypeVar

import click

from nginx_installer.kube.api import Api, ApiError
from nginx_installer.kube.connection import Connection, NoCluster
from nginx_installer.spec.causes import NotReady

T = TypeVar("T")
Function = Callable[..., None]


class Mistake(click.ClickException):
    # As for `kubectl diff`, where 1 means that there are differences.
    exit_code = 2


def namespace_option(function: Function) -> Function:
    return click.option("--namespace", "-n", metavar="NAME", help="The namespace, as for kubectl.")(function)


def cluster_options(function: Function) -> Function:
    function = click.option("--context", metavar="NAME", help="The kubeconfig context to use.")(function)
    return click.option("--kubeconfig", type=click.Path(), help="The kubeconfig file to use.")(function)


@contextlib.asynccontextmanager
async def connect(kubeconfig: str | None, context: str | None) -> AsyncIterator[Api]:
    connection = await Connection.open(kubeconfig, context)
    try:
        yield Api(connection)
    finally:
        await connection.close()


def perform(work: Coroutine[Any, Any, T]) -> T:
    try:
        return asyncio.run(work)
    except (ApiError, NoCluster, NotReady, ssl.SSLError) as error:
        raise Mistake(str(error)) from None
