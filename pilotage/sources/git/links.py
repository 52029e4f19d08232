"""The web pages of a repository, on the servers whose layout is known."""

import re
from urllib.parse import quote

from pilotage.sources.git.names import Address
from pilotage.sources.origin import host_of

_NEW_REQUEST = {
    "github": "{home}/compare/{base}...{branch}?expand=1",
    "gitlab": "{home}/-/merge_requests/new?merge_request%5Bsource_branch%5D={branch}"
    "&merge_request%5Btarget_branch%5D={base}",
    "gitea": "{home}/compare/{base}...{branch}",
    "bitbucket": "{home}/pull-requests/new?source={branch}&dest={base}",
}
_NEW_REQUEST_TO_DEFAULT = {
    "github": "{home}/compare/{branch}?expand=1",
    "gitlab": "{home}/-/merge_requests/new?merge_request%5Bsource_branch%5D={branch}",
    "gitea": "{home}/compare/{branch}",
    "bitbucket": "{home}/pull-requests/new?source={branch}",
}
_COMMIT = {"gitlab": "-/commit", "bitbucket": "commits"}
_BY_HOST = {"github": "github", "gitlab": "gitlab", "gitea": "gitea", "forgejo": "gitea", "codeberg": "gitea"}
_BY_LINK = {"/pull/new/": "github", "/-/merge_requests/new": "gitlab", "/pulls/new/": "gitea", "/compare/": "gitea"}
_SSH_ONLY_NAME = re.compile(r"^(ssh|altssh)\.(?=github\.com$|gitlab\.com$|bitbucket\.org$)")
_PRINTED = re.compile(r"https?://[\w.:\[\]-]+/[\w.~%+=&?:/@,\[\]-]{1,1000}(?!\S)", re.A)
_OF_A_REQUEST = re.compile(r"/(pulls?|pull-?requests?|merge_requests|compare)\b")


def commit_url(address: Address, commit: str) -> str:
    """Nearly every server that is reached over HTTPS shows a commit at /commit/HASH."""
    forge = _forge(address)
    return f"{_home(address)}/{_COMMIT.get(forge, 'commit')}/{commit}" if forge or address.scheme == "https" else ""


def pull_request_url(address: Address, branch: str, base: str, messages: str) -> str:
    """`base` is empty for the default branch, which is the only one that a link from the server proposes."""
    links = (each for each in _PRINTED.findall(messages) if host_of(each) == _web_host(address))
    printed = next(filter(_OF_A_REQUEST.search, links), "")
    forge, home = _forge(address), _home(address)
    if printed:
        sign = next((each for each in _BY_LINK if each in printed), "")
        if not (base and sign):
            return str(printed)
        forge, home = _BY_LINK[sign], printed.partition(sign)[0]
    pattern = (_NEW_REQUEST if base else _NEW_REQUEST_TO_DEFAULT).get(forge, "")
    return pattern.format(home=home, base=quote(base), branch=quote(branch))


def _forge(address: Address) -> str:
    if _web_host(address) == "bitbucket.org":
        return "bitbucket"
    return next((_BY_HOST[word] for word in re.split(r"[.-]", address.host) if word in _BY_HOST), "")


def _web_host(address: Address) -> str:
    return _SSH_ONLY_NAME.sub("", address.host)


def _home(address: Address) -> str:
    url = f"https://{_web_host(address)}/{address.path.lstrip('/')}" if address.scheme == "ssh" else address.url
    return url.removesuffix(".git")
