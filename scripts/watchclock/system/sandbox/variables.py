"""The environment inside the sandbox. A variable is left out unless it is listed."""

import os
import re
from collections.abc import Mapping

from watchclock.base.secrets import holds_secret, secret_values
from watchclock.system.sandbox.bounds import SEARCH_PATHS, Bounds
from watchclock.system.sandbox.files import HOME, PROGRAMS

PROXY_PORT = 3128
# Each names an installed toolchain, or its certificates. The sandbox shows what they name.
TOOLCHAINS = (
    "AGENT_TOOLSDIRECTORY", "ANDROID_HOME", "ANDROID_NDK_HOME", "ANDROID_SDK_ROOT", "ANT_HOME", "CONDA_PREFIX",
    "CURL_CA_BUNDLE", "DOTNET_ROOT", "FLUTTER_ROOT", "GEM_HOME", "GIT_EXEC_PATH", "GIT_SSL_CAINFO", "GOROOT",
    "GRADLE_HOME", "JAVA_HOME", "MAVEN_HOME", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "PLAYWRIGHT_BROWSERS_PATH",
    "PYTHONHOME", "REQUESTS_CA_BUNDLE", "RUNNER_TOOL_CACHE", "RUSTUP_HOME", "SSL_CERT_DIR", "SSL_CERT_FILE",
    "UV_PYTHON_INSTALL_DIR", "VIRTUAL_ENV", "pythonLocation",
)  # fmt: skip
_SETTINGS = (
    "CI", "LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_NUMERIC", "LC_TIME", "LOGNAME",
    "NO_COLOR", "SOURCE_DATE_EPOCH", "TERM", "TZ", "USER",
    "GH_HOST", "GITHUB_ACTIONS", "GITHUB_API_URL", "GITHUB_GRAPHQL_URL", "GITHUB_REF", "GITHUB_REF_NAME",
    "GITHUB_REPOSITORY", "GITHUB_RUN_ID", "GITHUB_SERVER_URL", "GITHUB_SHA", "GITHUB_WORKSPACE", "RUNNER_ARCH",
    "RUNNER_OS", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_NAME", "GIT_COMMITTER_EMAIL", "GIT_COMMITTER_NAME",
    "AR", "CC", "CFLAGS", "CGO_ENABLED", "CMAKE_PREFIX_PATH", "CPATH", "CPPFLAGS", "CXX", "CXXFLAGS", "GEM_PATH",
    "GOFLAGS", "GOPROXY", "GOTOOLCHAIN", "LDFLAGS", "LIBRARY_PATH", "NODE_ENV", "NPM_CONFIG_REGISTRY",
    "npm_config_registry", "PIP_INDEX_URL", "PIP_TRUSTED_HOST", "PKG_CONFIG_PATH", "PYENV_VERSION",
    "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED", "PYTHONUTF8", "RBENV_VERSION", "RUSTFLAGS", "RUSTUP_TOOLCHAIN",
    "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_PYTHON",
)  # fmt: skip
_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
_LOGIN_IN_A_URL = re.compile(r"://[^/\s]*@|://\S*\?")


def listed_variables(variables: Mapping[str, str]) -> dict[str, str]:
    """What toolchains need, less any value that carries a credential. A password like `postgres` can be in a path."""
    secrets = secret_values(variables)
    present = {name: variables[name] for name in (*SEARCH_PATHS, *TOOLCHAINS, *_SETTINGS) if variables.get(name)}
    return {
        name: value
        for name, value in present.items()
        if not (holds_secret(value, secrets if name in _SETTINGS else ()) or _LOGIN_IN_A_URL.search(value))
    }


def variables_inside(bounds: Bounds, variables: Mapping[str, str]) -> dict[str, str]:
    """`sandbox.env` is not here: each command gets those from its own step, and they are never written to a file."""
    # A loopback name means the sandbox's own loopback, unless the job lists it as a host to reach.
    hosts = [re.sub(r":[0-9]+$", "", domain).strip("[]") for domain in bounds.domains]
    own = [name for name in _LOOPBACK if not any(f".{host}".endswith(f".{name}") for host in hosts)]
    proxy = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), f"http://127.0.0.1:{PROXY_PORT}")
    proxy["NO_PROXY"] = ",".join(own)
    listed = listed_variables(variables)
    return {
        **{name: value for name, value in listed.items() if name in SEARCH_PATHS or name not in bounds.names},
        # The toolchain is read-only, so pip uses the last.
        "PATH": f"{PROGRAMS}:{listed.get('PATH', os.defpath)}:{HOME}/.local/bin",
        **proxy,
        **{name.lower(): value for name, value in proxy.items()},
        "NODE_USE_ENV_PROXY": "1",
        "npm_config_update_notifier": "false",  # These two would ask a host that the job never needed.
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "GIT_EDITOR": "true",
        "GIT_TERMINAL_PROMPT": "0",
        "HOME": HOME,
        "TMPDIR": "/tmp",
        **bounds.variables,
    }
