AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: loopcost, an API that forecasts what an AI agent will cost.

Parameters:
  RateLimit:
    Type: Number
    Default: 50
    MinValue: 1
    Description: Requests a second, for all callers together.
  BurstLimit:
    Type: Number
    Default: 100
    MinValue: 1
    Description: Requests that may arrive at once.
  CorsOrigins:
    Type: CommaDelimitedList
    Default: "*"
    Description: The origins that browsers may call the API from, with commas between.
  Providers:
    Type: String
    Default: ""
    Description: The only sellers to list, rank, suggest and advise, with commas between. Empty means all.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 7, 14, 30, 60, 90, 180, 365]
  AlarmEmail:
    Type: String
    Default: ""
    Description: Where alarms go. Empty sends them to the topic only.
  FeedFormat:
    Type: String
    Default: genai-prices
    AllowedValues: [genai-prices, openrouter, litellm]
    Description: The price list that the daily refresh reads.
  FeedUrl:
    Type: String
    Default: ""
    Description: Where to fetch it. Empty means its own address.
  FactsUrl:
    Type: String
    Default: ""
    Description: Where to fetch LiteLLM's list, for the facts about models. Empty means its own address, unless FeedUrl is set.
  UseCloudFront:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
  WebAclArn:
    Type: String
    Default: ""
    Description: A WAF web ACL in us-east-1, for the CloudFront distribution.

Rules:
  WebAclNeedsCloudFront:
    RuleCondition: !Not [!Equals [!Ref WebAclArn, ""]]
    Assertions:
      - Assert: !Equals [!Ref UseCloudFront, "true"]
        AssertDescription: An HTTP API cannot have a web ACL. Set UseCloudFront to true.

Conditions:
  HasEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasCloudFront: !Equals [!Ref UseCloudFront, "true"]
  HasWebAcl: !Not [!Equals [!Ref WebAclArn, ""]]

Globals:
  Function:
    Runtime: python3.13
    Architectures: [arm64]
    Environment:
      Variables:
        LOOPCOST_PRICES: !Sub s3://${PriceBucket}/prices

Resources:
  PriceBucket:
    Type: AWS::S3::Bucket
    # Quotes name the tables in it, so it outlives the stack, unless the deploy that made it fails.
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      VersioningConfiguration:
        Status: Enabled
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault:
              SSEAlgorithm: AES256
      OwnershipControls:
        Rules:
          - ObjectOwnership: BucketOwnerEnforced
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true

  PriceBucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref PriceBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt PriceBucket.Arn, !Sub "${PriceBucket.Arn}/*"]
            Condition:
              Bool:
                aws:SecureTransport: "false"

  ApiLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  ApiRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: lambda.amazonaws.com
            Action: sts:AssumeRole
      Policies:
        - PolicyName: read-prices
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [s3:GetObject]
                Resource: !Sub ${PriceBucket.Arn}/prices/*
              # Listing tells a new store from one that lost its pointer. Without it, a missing object is a 403.
              - Effect: Allow
                Action: [s3:ListBucket]
                Resource: !GetAtt PriceBucket.Arn
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt ApiLogs.Arn

  ApiFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: ../build/api.zip
      Handler: loopcost.lambda_handler.handler
      Role: !GetAtt ApiRole.Arn
      MemorySize: 1769 # For one whole core. The memory itself goes unused.
      Timeout: 10
      LoggingConfig:
        LogGroup: !Ref ApiLogs
      Environment:
        Variables:
          LOOPCOST_CORS_ORIGINS: !Join [",", !Ref CorsOrigins]
          LOOPCOST_PROVIDERS: !Ref Providers
      Events:
        EveryRoute:
          Type: HttpApi
          Properties:
            ApiId: !Ref HttpApi

  GatewayLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  HttpApi:
    Type: AWS::Serverless::HttpApi
    Properties:
      StageName: $default
      # The gateway's own answers, such as a 429, never reach the function, so the gateway must add these headers.
      # They replace the function's. SAM's CorsConfiguration cannot take its origins from a parameter.
      DefinitionBody:
        openapi: 3.0.1
        info: { title: !Ref AWS::StackName, version: "1.0" }
        paths: {}
        x-amazon-apigateway-cors:
          # An origin may be given with a slash at its end, which no browser sends.
          allowOrigins: !Split
            - ","
            - !Select [0, !Split [",|", !Join [",", !Split ["/,", !Join ["", [!Join [",", !Ref CorsOrigins], ",|"]]]]]]
          allowMethods: [GET, POST, HEAD, OPTIONS]
          allowHeaders: ["*", authorization, content-type]
          exposeHeaders: [content-disposition, etag, retry-after, x-request-id]
          maxAge: 7200
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref RateLimit
        ThrottlingBurstLimit: !Ref BurstLimit
      AccessLogSettings:
        DestinationArn: !GetAtt GatewayLogs.Arn
        Format: '{"id":"$context.requestId","status":"$context.status"}'

  RefreshLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  RefreshRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: lambda.amazonaws.com
            Action: sts:AssumeRole
      Policies:
        - PolicyName: publish-prices
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject]
                Resource: !Sub ${PriceBucket.Arn}/prices/*
              - Effect: Allow
                Action: [s3:ListBucket]
                Resource: !GetAtt PriceBucket.Arn
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt RefreshLogs.Arn

  RefreshFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: ../build/refresh.zip
      Handler: loopcost.refresh_handler.handler
      Role: !GetAtt RefreshRole.Arn
      MemorySize: 512
      Timeout: 180
      LoggingConfig:
        LogGroup: !Ref RefreshLogs
      Environment:
        Variables:
          LOOPCOST_FEED_FORMAT: !Ref FeedFormat
          LOOPCOST_FEED_URL: !Ref FeedUrl
          LOOPCOST_FACTS_URL: !Ref FactsUrl
      Events:
        Daily:
          # Without a start date, EventBridge Scheduler makes the first run as soon as the schedule is created.
          Type: ScheduleV2
          Properties:
            ScheduleExpression: rate(1 day)
            OmitName: true # Or two stacks in one account would claim the same name.

  AlarmTopic:
    Type: AWS::SNS::Topic
    Properties:
      Subscription: !If [HasEmail, [{ Protocol: email, Endpoint: !Ref AlarmEmail }], !Ref AWS::NoValue]

  ErrorAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The API answered with a 5xx status. Its log has the traceback of each 500.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{ Name: ApiId, Value: !Ref HttpApi }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 0
      ComparisonOperator: GreaterThanThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  # An HTTP API has no metric for its 429s, so they are counted in its log.
  ThrottledRequests:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref GatewayLogs
      FilterPattern: '{ $.status = "429" }'
      MetricTransformations:
        - MetricNamespace: !Sub loopcost/${AWS::StackName}
          MetricName: ThrottledRequests
          MetricValue: "1"

  GatewayThrottleAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Callers passed RateLimit or BurstLimit.
      Namespace: !Sub loopcost/${AWS::StackName}
      MetricName: ThrottledRequests
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 0
      ComparisonOperator: GreaterThanThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  FunctionThrottleAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The account ran out of Lambda concurrency.
      Namespace: AWS/Lambda
      MetricName: Throttles
      Dimensions: [{ Name: FunctionName, Value: !Ref ApiFunction }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 0
      ComparisonOperator: GreaterThanThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  RefreshAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The daily refresh failed, is paused, held prices back, or reads a list that has stopped moving. Its log says what to do.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{ Name: FunctionName, Value: !Ref RefreshFunction }]
      Statistic: Sum
      Period: 3600
      EvaluationPeriods: 1
      Threshold: 0
      ComparisonOperator: GreaterThanThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  # Stale prices are answered with a 200, so only the log tells of them.
  FailedPriceChecks:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref ApiLogs
      FilterPattern: '"Cannot check for new prices"'
      MetricTransformations:
        - MetricNamespace: !Sub loopcost/${AWS::StackName}
          MetricName: FailedPriceChecks
          MetricValue: "1"

  StalePricesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The API cannot read the current price table. `loopcost prices list` shows any damage.
      Namespace: !Sub loopcost/${AWS::StackName}
      MetricName: FailedPriceChecks
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      Threshold: 0
      ComparisonOperator: GreaterThanThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  CachePolicy:
    Type: AWS::CloudFront::CachePolicy
    Condition: HasCloudFront
    Properties:
      CachePolicyConfig:
        Name: !Sub ${AWS::StackName}-${AWS::Region}
        # The API's own Cache-Control decides.
        MinTTL: 0
        DefaultTTL: 0
        MaxTTL: 3600
        ParametersInCacheKeyAndForwardedToOrigin:
          EnableAcceptEncodingGzip: true
          CookiesConfig:
            CookieBehavior: none
          QueryStringsConfig:
            QueryStringBehavior: all
          HeadersConfig:
            HeaderBehavior: whitelist
            Headers: [Accept, Origin]

  Distribution:
    Type: AWS::CloudFront::Distribution
    Condition: HasCloudFront
    Properties:
      DistributionConfig:
        Enabled: true
        HttpVersion: http2and3
        WebACLId: !If [HasWebAcl, !Ref WebAclArn, !Ref AWS::NoValue]
        Origins:
          - Id: api
            DomainName: !Sub ${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
            CustomOriginConfig:
              OriginProtocolPolicy: https-only
              OriginSSLProtocols: [TLSv1.2]
        DefaultCacheBehavior:
          TargetOriginId: api
          ViewerProtocolPolicy: redirect-to-https
          AllowedMethods: [GET, HEAD, OPTIONS, PUT, PATCH, POST, DELETE] # CloudFront has no shorter list with POST.
          Compress: true
          CachePolicyId: !Ref CachePolicy
          # The managed policy AllViewerExceptHostHeader: the gateway refuses any Host but its own.
          OriginRequestPolicyId: b689b0a8-53d0-40ab-baf2-68738e2966ac

Outputs:
  Url:
    Description: The API and the calculator.
    Value: !If
      - HasCloudFront
      - !Sub https://${Distribution.DomainName}/
      - !Sub https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/
  Prices:
    Description: Set LOOPCOST_PRICES to this, to publish rate cards.
    Value: !Sub s3://${PriceBucket}/prices
  AlarmTopic:
    Value: !Ref AlarmTopic
