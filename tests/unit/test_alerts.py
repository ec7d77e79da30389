"""The chart's alert rules, under promtool."""

import yaml

from tests.harness import ROOT, tools
from tests.harness.shell import run

SHOP = 'namespace="a", name="shop"'
ROUTE = 'namespace="a", site="shop", host="", route="/api"'
QUIET_ROUTE = 'namespace="a", site="shop", host="", route="/seldom"'
ERRORS = f'site_requests_total{{{ROUTE}, code="502"}}'
FAST_ENOUGH = f'site_request_duration_seconds_bucket{{{ROUTE}, le="2.5"}}'
HEALTHY = {
    f'site_requests_total{{{ROUTE}, code="200"}}': "0+990x90",
    ERRORS: "0+10x90",
    FAST_ENOUGH: "0+990x90",
    f'site_request_duration_seconds_bucket{{{ROUTE}, le="10"}}': "0+1000x90",
    f'site_request_duration_seconds_bucket{{{ROUTE}, le="+Inf"}}': "0+1000x90",
    f"site_request_duration_seconds_count{{{ROUTE}}}": "0+1000x90",
    'site_requests_total{namespace="a", site="closed", route="/", code="503", maintenance="true"}': "0+99x90",
    # One slow failure every two minutes.
    f'site_requests_total{{{QUIET_ROUTE}, code="504"}}': "0+0.5x90",
    f'site_request_duration_seconds_bucket{{{QUIET_ROUTE}, le="10"}}': "0x90",
    f'site_request_duration_seconds_bucket{{{QUIET_ROUTE}, le="+Inf"}}': "0+0.5x90",
    f"site_request_duration_seconds_count{{{QUIET_ROUTE}}}": "0+0.5x90",
    "passes_total": "0+60x90",
    "pass_errors_total": "0+1x90",
    "queue_depth": "5x90",
    f"resource_ready{{{SHOP}}}": "1x90",
    f'certificate_expiry_timestamp_seconds{{{SHOP}, secret="tls"}}': "2592000x90",
    f"backup_failing{{{SHOP}}}": "0x90",
    f"backup_shrunk{{{SHOP}}}": "0x90",
    f"backup_due_timestamp_seconds{{{SHOP}}}": "0x90",
    f"backup_last_success_timestamp_seconds{{{SHOP}}}": "5x90",
    f"backup_last_verified_timestamp_seconds{{{SHOP}}}": "5x90",
}
# Each alert, with the one series that is changed to set it off.
FAULTS = {
    "NginxInstallerRouteErrors": (ERRORS, "0+60x90"),
    "NginxInstallerRouteSlow": (FAST_ENOUGH, "0+900x90"),
    "NginxInstallerCertificateMissing": (
        f'certificate_expiry_timestamp_seconds{{{SHOP}, secret="tls"}}',
        "0x90",
    ),
    "NginxInstallerBackupLate": (f"backup_due_timestamp_seconds{{{SHOP}}}", "-7200x90"),
    "NginxInstallerBackupFailing": (f"backup_failing{{{SHOP}}}", "1x90"),
    "NginxInstallerBackupShrunk": (f"backup_shrunk{{{SHOP}}}", "1x90"),
    "NginxInstallerBackupUnverified": (f"backup_last_verified_timestamp_seconds{{{SHOP}}}", "0x90"),
    "NginxInstallerDown": ("passes_total", "0+60x10 stale"),
    "NginxInstallerPassesFailing": ("pass_errors_total", "0+30x90"),
    "NginxInstallerBacklog": ("queue_depth", "500x90"),
    "NginxInstallerSiteNotReady": (f"resource_ready{{{SHOP}}}", "0x90"),
    "NginxInstallerCertificateExpiring": (
        f'certificate_expiry_timestamp_seconds{{{SHOP}, secret="tls"}}',
        "86400x90",
    ),
}


def case(series, firing):
    expected = [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in firing]
    check = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": "80m",
        "exp_samples": expected,
    }
    inputs = [{"series": f"nginx_installer_{name}", "values": values} for name, values in series.items()]
    return {"interval": "1m", "input_series": inputs, "promql_expr_test": [check]}


def test_each_alert_fires_for_its_own_fault_and_only_then(tmp_path):
    flags = ["--set=prometheusRule.enabled=true", "--show-only=templates/monitoring.yaml"]
    rules = yaml.safe_load(run(tools.helm(), "template", ROOT / "deploy/chart", *flags).stdout)["spec"]
    assert {rule["alert"] for rule in rules["groups"][0]["rules"]} == FAULTS.keys()
    cases = [case(HEALTHY, []), *(case(HEALTHY | dict([fault]), [alert]) for alert, fault in FAULTS.items())]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rules))
    (tmp_path / "cases.yaml").write_text(yaml.safe_dump({"rule_files": ["rules.yaml"], "tests": cases}))
    assert "SUCCESS" in run(tools.promtool(), "test", "rules", tmp_path / "cases.yaml").stdout
