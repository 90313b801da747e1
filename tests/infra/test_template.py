"""The template as CloudFormation would see it, after the SAM transform."""

import pytest
from samtranslator.translator.transform import transform
from samtranslator.yaml_helper import yaml_parse

from loopcost.settings import Settings
from tests.support.servers import ROOT, serving


@pytest.fixture(scope="module")
def resources():
    # Deploying uploads the zips first, and puts their addresses here.
    text = (ROOT / "infra/template.yaml").read_text().replace("CodeUri: ../build/", "CodeUri: s3://bucket/")
    return transform(yaml_parse(text), {}, None)["Resources"]


def of_type(resources, kind):
    return {name: resource["Properties"] for name, resource in resources.items() if resource["Type"] == kind}


def grants(resources, function):
    role = resources[resources[function]["Properties"]["Role"]["Fn::GetAtt"][0]]["Properties"]
    assert "ManagedPolicyArns" not in role
    statements = [statement for policy in role["Policies"] for statement in policy["PolicyDocument"]["Statement"]]
    return {action: next(iter(s["Resource"].values())) for s in statements for action in s["Action"]}


@pytest.mark.parametrize(("function", "may_write"), [("Api", False), ("Refresh", True)])
def test_the_api_can_only_read_prices_and_the_refresh_cannot_delete_them(resources, function, may_write):
    prices, logs = "${PriceBucket.Arn}/prices/*", [f"{function}Logs", "Arn"]
    assert grants(resources, f"{function}Function") == {
        "s3:GetObject": prices,
        **({"s3:PutObject": prices} if may_write else {}),
        "s3:ListBucket": ["PriceBucket", "Arn"],
        "logs:CreateLogStream": logs,
        "logs:PutLogEvents": logs,
    }


def test_the_bucket_is_private_encrypted_versioned_and_outlives_the_stack(resources):
    bucket = resources["PriceBucket"]
    assert (bucket["DeletionPolicy"], bucket["UpdateReplacePolicy"]) == ("RetainExceptOnCreate", "Retain")
    assert list(bucket["Properties"]["PublicAccessBlockConfiguration"].values()) == [True] * 4
    assert bucket["Properties"]["VersioningConfiguration"] == {"Status": "Enabled"}
    assert "AES256" in str(bucket["Properties"]["BucketEncryption"])
    assert [s["Effect"] for s in resources["PriceBucketPolicy"]["Properties"]["PolicyDocument"]["Statement"]] == [
        "Deny"
    ]


def test_the_functions_run_what_the_build_makes(resources):
    functions = of_type(resources, "AWS::Lambda::Function").values()
    assert {(f["Runtime"], *f["Architectures"], f["Handler"]) for f in functions} == {
        ("python3.13", "arm64", "loopcost.lambda_handler.handler"),
        ("python3.13", "arm64", "loopcost.refresh_handler.handler"),
    }


def test_the_refresh_runs_at_once_and_then_daily(resources):
    (schedule,) = of_type(resources, "AWS::Scheduler::Schedule").values()
    assert (schedule["ScheduleExpression"], schedule.keys() & {"StartDate", "Name"}) == ("rate(1 day)", set())
    assert schedule["Target"]["Arn"] == {"Fn::GetAtt": ["RefreshFunction", "Arn"]}


def test_parameters_reach_the_functions_as_settings_that_they_read(resources):
    api, refresh = (
        resources[f"{name}Function"]["Properties"]["Environment"]["Variables"] for name in ("Api", "Refresh")
    )
    assert (api["LOOPCOST_PROVIDERS"], refresh["LOOPCOST_FACTS_URL"]) == ({"Ref": "Providers"}, {"Ref": "FactsUrl"})
    assert api.keys() | refresh.keys() <= set(Settings.__struct_encode_fields__)


def evaluated(value, origins):
    """CloudFormation's Ref, Join, Split and Select."""
    if isinstance(value, list):
        return [evaluated(item, origins) for item in value]
    if not isinstance(value, dict):
        return value
    ((name, arguments),) = value.items()
    if name == "Ref":
        return [origin.strip() for origin in origins.split(",")]
    first, second = evaluated(arguments, origins)
    return second[first] if name == "Fn::Select" else first.join(second) if name == "Fn::Join" else second.split(first)


@pytest.mark.parametrize("origins", ["*", "https://a.example/, https://b.example,https://c.example:8443/"])
def test_the_gateway_sends_the_cors_headers_that_the_app_does(resources, origins):
    cors = resources["HttpApi"]["Properties"]["Body"]["x-amazon-apigateway-cors"]
    assert evaluated(cors["allowOrigins"], origins) == Settings(cors_origins=origins).origins
    with serving() as api:
        sent = api.options("/estimate").headers
    assert [", ".join(cors[name]) for name in ("allowMethods", "allowHeaders", "exposeHeaders")] == [
        sent[f"access-control-{name}"] for name in ("allow-methods", "allow-headers", "expose-headers")
    ]
    assert "retry-after" in cors["exposeHeaders"]


def test_the_gateway_throttles_and_sends_every_route_to_the_function(resources):
    (stage,) = of_type(resources, "AWS::ApiGatewayV2::Stage").values()
    assert stage["StageName"] == "$default"
    assert set(stage["DefaultRouteSettings"]) == {"ThrottlingRateLimit", "ThrottlingBurstLimit"}
    assert list(resources["HttpApi"]["Properties"]["Body"]["paths"]) == ["$default"]


def test_logs_expire_and_faults_raise_alarms(resources):
    assert all("RetentionInDays" in group for group in of_type(resources, "AWS::Logs::LogGroup").values())
    alarms = of_type(resources, "AWS::CloudWatch::Alarm").values()
    assert {alarm["MetricName"] for alarm in alarms} == {
        "5xx",
        "ThrottledRequests",
        "Throttles",
        "Errors",
        "FailedPriceChecks",
    }
    assert all(alarm["AlarmActions"] == [{"Ref": "AlarmTopic"}] for alarm in alarms)
