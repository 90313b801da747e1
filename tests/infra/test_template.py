"""The template as CloudFormation would see it, after the SAM transform."""

import pytest
from samtranslator.translator.transform import transform
from samtranslator.yaml_helper import yaml_parse

from tests.support.servers import ROOT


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
    assert (bucket["DeletionPolicy"], bucket["UpdateReplacePolicy"]) == ("Retain", "Retain")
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
    assert [rule["ScheduleExpression"] for rule in of_type(resources, "AWS::Events::Rule").values()] == ["rate(1 day)"]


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
