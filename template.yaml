# The one template. `weir package` fits it to a policy, in pkg/tooling/packaging/template.go.

AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Weir, a gate with exact budgets and once-only writes before a REST API and an MCP server

Parameters:
  IncludeSample:
    Description: Leave this as it is. A stack with a policy of your own has false here, which keeps the sample's policy out of it.
    Type: String
    AllowedValues: ["true", "false"]
    Default: "true"
  # Not NoEcho: `sam deploy --guided` would then refuse to leave it empty.
  PolicyVariables:
    Description: Values for the policy's variables, as NAME=value pairs with spaces between them. They are shown and saved, so keep credentials in Secrets Manager.
    Type: String
    AllowedPattern: "^ *([A-Za-z_][A-Za-z0-9_]*=[^ ]+( +|$))*$"
    ConstraintDescription: must be NAME=value pairs with spaces between them, and no space in a value
    Default: ""
  SecretPrefix:
    Description: The functions may read the secrets in Secrets Manager whose names start with this.
    Type: String
    AllowedPattern: "^[A-Za-z0-9/_+=.@-]+$"
    Default: weir/
  UpstreamFunctionArns:
    Description: The ARNs of the policy's lambda:// upstreams, with commas between them. The sample needs none.
    Type: String
    AllowedPattern: "^(arn:[^, ]+(,arn:[^, ]+)*)?$"
    ConstraintDescription: must be ARNs with commas between them, and no spaces
    Default: ""
  AlarmEmail:
    Description: An address to send alarms to. It gets a mail that asks to confirm.
    Type: String
    Default: ""
  OldestTaskAlarmSeconds:
    Description: Raise an alarm when a task has been unfinished for this long.
    Type: Number
    MinValue: 60
    Default: 1800
  DomainName:
    Description: A custom domain, such as gate.example.com. It replaces the execute-api address.
    Type: String
    AllowedPattern: "^[a-z0-9.-]*$"
    ConstraintDescription: must be a host name in lower case, without https://
    Default: ""
  CertificateArn:
    Description: The custom domain's certificate in ACM, in this region.
    Type: String
    Default: ""
  HostedZoneId:
    Description: A Route 53 zone in which to create the custom domain's record.
    Type: String
    Default: ""
  PublicUrl:
    Description: Only with a CDN or proxy before the gateway, the address that clients use, such as https://gate.example.com.
    Type: String
    AllowedPattern: "^(https://[a-z0-9.:-]+)?$"
    ConstraintDescription: must be https:// and a host name in lower case, with no path or final slash
    Default: ""
  SubnetIds:
    Description: For upstreams in a VPC, its private subnets, with commas between them. They need a way out to AWS's services.
    Type: String
    AllowedPattern: "^(subnet-[0-9a-f]+(,subnet-[0-9a-f]+)*)?$"
    ConstraintDescription: must be subnet ids with commas between them, and no spaces
    Default: ""
  SecurityGroupIds:
    Description: The security groups of the functions in those subnets, with commas between them.
    Type: String
    AllowedPattern: "^(sg-[0-9a-f]+(,sg-[0-9a-f]+)*)?$"
    ConstraintDescription: must be security group ids with commas between them, and no spaces
    Default: ""
  OAuthThrottleRate:
    Description: Requests a second that API Gateway lets through on each OAuth route, of all callers together.
    Type: Number
    MinValue: 1
    Default: 20
  OAuthThrottleBurst:
    Description: Requests that API Gateway lets through at once on each OAuth route.
    Type: Number
    MinValue: 1
    Default: 100
  ThrottleRate:
    Description: Requests a second that API Gateway lets through on each REST and MCP route, of all callers together. It bounds what a flood can cost.
    Type: Number
    MinValue: 1
    Default: 500
  ThrottleBurst:
    Description: Requests that API Gateway lets through at once on each REST and MCP route.
    Type: Number
    MinValue: 1
    Default: 1000
  MemoryMB:
    Description: The memory of each function but OAuth and the console. More buys processor time, which speeds up large bodies.
    Type: Number
    MinValue: 256
    MaxValue: 1769
    Default: 256
  WorkerConcurrency:
    Description: How many instances of the worker may run at once. Give the policy's queue.workers plus one, which takes messages while the others run tasks.
    Type: Number
    MinValue: 2
    MaxValue: 101
    Default: 2
  ReserveWorker:
    Description: Reserve that concurrency for the worker, so that a flood cannot starve it. This fails on an account whose Lambda quota is 100 or less.
    Type: String
    AllowedValues: ["true", "false"]
    Default: "false"
  AccessLog:
    Description: Keep API Gateway's own log, which also has the requests that never reach Weir.
    Type: String
    AllowedValues: ["true", "false"]
    Default: "false"
  LogRetentionDays:
    Description: How long CloudWatch keeps the log.
    Type: Number
    AllowedValues: [1, 3, 7, 14, 30, 90, 180, 365, 731, 3653]
    Default: 30
  LambdaLogLevel:
    Description: INFO adds Lambda's own lines about each invocation, with its duration and memory, at several times the log's cost.
    Type: String
    AllowedValues: [WARN, INFO]
    Default: WARN
  RestoredTableSuffix:
    Description: Only after a restore from a point in time, what follows the stack's name in the restored table's name.
    Type: String
    AllowedPattern: "^([.][A-Za-z0-9_.-]+)?$"
    ConstraintDescription: must start with a dot, which no other stack's name holds, such as .restored-1
    Default: ""

Rules:
  # A stack keeps its parameters, so this stops a clone's `sam deploy` before it changes one that has its own policy.
  SampleOnly:
    Assertions:
      - Assert: !Equals [!Ref IncludeSample, "true"]
        AssertDescription: A clone deploys the sample's policy, and this stack has its own. Use `weir deploy`.
  DomainNeedsCertificate:
    RuleCondition: !Not [!Equals [!Ref DomainName, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref CertificateArn, ""]]
        AssertDescription: DomainName needs a CertificateArn.
  SubnetsGoWithSecurityGroups:
    Assertions:
      - Assert: !Or
          - !And [!Equals [!Ref SubnetIds, ""], !Equals [!Ref SecurityGroupIds, ""]]
          - !And [!Not [!Equals [!Ref SubnetIds, ""]], !Not [!Equals [!Ref SecurityGroupIds, ""]]]
        AssertDescription: Give both SubnetIds and SecurityGroupIds, or neither.

Conditions:
  HasSample: !Equals [!Ref IncludeSample, "true"]
  HasUpstreamFunctions: !Not [!Equals [!Ref UpstreamFunctionArns, ""]]
  HasRestoredTable: !Not [!Equals [!Ref RestoredTableSuffix, ""]]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasDomain: !Not [!Equals [!Ref DomainName, ""]]
  HasDomainRecord: !And [!Condition HasDomain, !Not [!Equals [!Ref HostedZoneId, ""]]]
  HasPublicUrl: !Not [!Equals [!Ref PublicUrl, ""]]
  HasVpc: !And [!Not [!Equals [!Ref SubnetIds, ""]], !Not [!Equals [!Ref SecurityGroupIds, ""]]]
  HasAccessLog: !Equals [!Ref AccessLog, "true"]
  HasReservedWorker: !Equals [!Ref ReserveWorker, "true"]

Globals:
  Function:
    Runtime: provided.al2023
    Architectures: [arm64]
    Handler: bootstrap
    MemorySize: !Ref MemoryMB
    Timeout: 30
    LoggingConfig: {LogGroup: !Ref Logs, LogFormat: JSON, SystemLogLevel: !Ref LambdaLogLevel}
    Environment:
      Variables:
        # Up to 1,769 MB a function has at most one processor's time. A second thread only spends it.
        GOMAXPROCS: "1"
        # Go would let the heap of a 4 MiB body double, past 256 MB.
        GOMEMLIMIT: 160MiB
        # Go reads the system's bundle of root certificates, and by default then its folders, which repeat it.
        SSL_CERT_DIR: /opt/certs
        WEIR_STACK: !Ref AWS::StackName
        WEIR_TABLE_SUFFIX: !Ref RestoredTableSuffix
        WEIR_QUEUE_URL: !Ref Queue
        WEIR_URL: !If [HasPublicUrl, !Ref PublicUrl, !If [HasDomain, !Sub "https://${DomainName}", !GetAtt Gateway.ApiEndpoint]]
        WEIR_VARIABLES: !Ref PolicyVariables
        WEIR_SAMPLE_FUNCTION: !Sub ${AWS::StackName}-sample

Resources:
  # Storage. The table and the queues are named after the stack, which is how `weir --stack` finds them.

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Ref AWS::StackName
      BillingMode: PAY_PER_REQUEST
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      TimeToLiveSpecification: {AttributeName: ttl, Enabled: true}
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: at, AttributeType: S}
        - {AttributeName: by_site, AttributeType: S}
        - {AttributeName: by_caller, AttributeType: S}
        - {AttributeName: by_outcome, AttributeType: S}
        - {AttributeName: by_correlation, AttributeType: S}
      GlobalSecondaryIndexes:
        - IndexName: by_site
          KeySchema: [{AttributeName: by_site, KeyType: HASH}, {AttributeName: at, KeyType: RANGE}]
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [entry]}
        - IndexName: by_caller
          KeySchema: [{AttributeName: by_caller, KeyType: HASH}, {AttributeName: at, KeyType: RANGE}]
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [entry]}
        - IndexName: by_outcome
          KeySchema: [{AttributeName: by_outcome, KeyType: HASH}, {AttributeName: at, KeyType: RANGE}]
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [entry]}
        - IndexName: by_correlation
          KeySchema: [{AttributeName: by_correlation, KeyType: HASH}, {AttributeName: at, KeyType: RANGE}]
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [entry]}

  Queue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${AWS::StackName}.fifo
      FifoQueue: true
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600
      # Lambda demands at least the worker's timeout. The worker shortens it to each task's own.
      VisibilityTimeout: 900
      # A message comes back after a fault, and when a task that waits for its upstream is due.
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetters.Arn, maxReceiveCount: 50}

  DeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${AWS::StackName}-dead.fifo
      FifoQueue: true
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600

  # A message only wakes the notifier, and the sweeper sends one each minute, so none needs keeping.
  NoticeQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${AWS::StackName}-notices.fifo
      FifoQueue: true
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 600
      VisibilityTimeout: 30

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /weir/${AWS::StackName}
      RetentionInDays: !Ref LogRetentionDays

  # API Gateway may write below /aws/vendedlogs without an entry of its own in the account's resource policy.
  AccessLogs:
    Type: AWS::Logs::LogGroup
    Condition: HasAccessLog
    Properties:
      LogGroupName: !Sub /aws/vendedlogs/weir/${AWS::StackName}
      RetentionInDays: !Ref LogRetentionDays

  # The gateway. Written out, because the functions' environment holds its URL, and SAM's HttpApi
  # would make that a cycle. OAuth's well-known paths must be at the root, hence the $default stage.

  Gateway:
    Type: AWS::ApiGatewayV2::Api
    Properties:
      Name: !Ref AWS::StackName
      ProtocolType: HTTP
      DisableExecuteApiEndpoint: !If [HasDomain, true, false]

  Stage:
    Type: AWS::ApiGatewayV2::Stage
    # A route must exist before it has settings.
    DependsOn:
      - OAuthRoute
      - SiteOAuthRoute
      - ServerMetadataRoute
      - ServerMetadataBelowRoute
      - ResourceMetadataRoute
      - ResourceMetadataBelowRoute
      - ConsoleRoute
      - ConsolePagesRoute
      - SiteConsoleRoute
      - SiteConsolePagesRoute
    Properties:
      ApiId: !Ref Gateway
      StageName: $default
      AutoDeploy: true
      DefaultRouteSettings: {ThrottlingRateLimit: !Ref ThrottleRate, ThrottlingBurstLimit: !Ref ThrottleBurst}
      RouteSettings:
        "ANY /oauth/{proxy+}": {ThrottlingRateLimit: !Ref OAuthThrottleRate, ThrottlingBurstLimit: !Ref OAuthThrottleBurst}
        "ANY /sites/{site}/oauth/{proxy+}": {ThrottlingRateLimit: !Ref OAuthThrottleRate, ThrottlingBurstLimit: !Ref OAuthThrottleBurst}
        "ANY /.well-known/oauth-authorization-server": {ThrottlingRateLimit: !Ref OAuthThrottleRate, ThrottlingBurstLimit: !Ref OAuthThrottleBurst}
        "ANY /.well-known/oauth-authorization-server/{proxy+}": {ThrottlingRateLimit: !Ref OAuthThrottleRate, ThrottlingBurstLimit: !Ref OAuthThrottleBurst}
        "ANY /.well-known/oauth-protected-resource": {ThrottlingRateLimit: !Ref OAuthThrottleRate, ThrottlingBurstLimit: !Ref OAuthThrottleBurst}
        "ANY /.well-known/oauth-protected-resource/{proxy+}": {ThrottlingRateLimit: !Ref OAuthThrottleRate, ThrottlingBurstLimit: !Ref OAuthThrottleBurst}
        "ANY /console": {ThrottlingRateLimit: 10, ThrottlingBurstLimit: 50}
        "ANY /console/{proxy+}": {ThrottlingRateLimit: 10, ThrottlingBurstLimit: 50}
        "ANY /sites/{site}/console": {ThrottlingRateLimit: 10, ThrottlingBurstLimit: 50}
        "ANY /sites/{site}/console/{proxy+}": {ThrottlingRateLimit: 10, ThrottlingBurstLimit: 50}
      AccessLogSettings: !If
        - HasAccessLog
        - DestinationArn: !GetAtt AccessLogs.Arn
          # Without the path and headers, in which a caller could write fields of their own.
          Format: >-
            {"request_id": "$context.requestId", "time": "$context.requestTime", "ip": "$context.identity.sourceIp",
            "method": "$context.httpMethod", "route": "$context.routeKey", "status": "$context.status",
            "ms": "$context.responseLatency", "lambda_status": "$context.integration.integrationStatus",
            "error": "$context.error.responseType"}
        - !Ref AWS::NoValue

  Domain:
    Type: AWS::ApiGatewayV2::DomainName
    Condition: HasDomain
    Metadata:
      cfn-lint: {config: {ignore_checks: [W1030]}} # the rule above keeps the empty default from reaching this
    Properties:
      DomainName: !Ref DomainName
      DomainNameConfigurations: [{CertificateArn: !Ref CertificateArn, EndpointType: REGIONAL, SecurityPolicy: TLS_1_2}]

  DomainMapping:
    Type: AWS::ApiGatewayV2::ApiMapping
    Condition: HasDomain
    Properties: {ApiId: !Ref Gateway, DomainName: !Ref Domain, Stage: !Ref Stage}

  DomainRecord:
    Type: AWS::Route53::RecordSet
    Condition: HasDomainRecord
    Properties:
      HostedZoneId: !Ref HostedZoneId
      Name: !Ref DomainName
      Type: A
      AliasTarget: {DNSName: !GetAtt Domain.RegionalDomainName, HostedZoneId: !GetAtt Domain.RegionalHostedZoneId}

  # Rights that several roles share.

  WriteLogs:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
            Resource: !GetAtt Logs.Arn

  ReadSecrets:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["secretsmanager:GetSecretValue"]
            Resource: !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${SecretPrefix}*

  InvokeUpstreams:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["lambda:InvokeFunction"]
            Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-sample
          - !If
            - HasUpstreamFunctions
            - Effect: Allow
              Action: ["lambda:InvokeFunction"]
              Resource: !Split [",", !Ref UpstreamFunctionArns]
            - !Ref AWS::NoValue

  WakeNotifier:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["sqs:SendMessage"]
            Resource: !GetAtt NoticeQueue.Arn

  JoinVpc:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasVpc
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - ec2:CreateNetworkInterface
              - ec2:DeleteNetworkInterface
              - ec2:DescribeNetworkInterfaces
              - ec2:DescribeSubnets
              - ec2:AssignPrivateIpAddresses
              - ec2:UnassignPrivateIpAddresses
            Resource: "*"
          # Those are for Lambda itself. Only the calls of a function's code carry this key.
          - Effect: Deny
            Action: ["ec2:*"]
            Resource: "*"
            Condition:
              ArnLike: {"lambda:SourceFunctionArn": ["arn:*:lambda:*:*:function:*"]}

  # The REST API.

  ApiFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, WorkingDirectory: .}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-api
      Description: The gate before the REST routes
      CodeUri: functions
      Role: !GetAtt ApiRole.Arn
      VpcConfig:
        SubnetIds: !If [HasVpc, !Split [",", !Ref SubnetIds], []]
        SecurityGroupIds: !If [HasVpc, !Split [",", !Ref SecurityGroupIds], []]
  ApiRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref WriteLogs, !Ref ReadSecrets, !Ref InvokeUpstreams, !Ref WakeNotifier, !If [HasVpc, !Ref JoinVpc, !Ref "AWS::NoValue"]]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["dynamodb:GetItem", "dynamodb:BatchGetItem", "dynamodb:PutItem", "dynamodb:UpdateItem", "dynamodb:DeleteItem", "dynamodb:Query"]
                Resource: !Sub ${Table.Arn}${RestoredTableSuffix}
  ApiIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Gateway, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt ApiFunction.Arn}
  ApiPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref ApiFunction
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Gateway}/*
  DefaultRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Gateway, RouteKey: "$default", Target: !Sub "integrations/${ApiIntegration}"}

  # The MCP server.

  McpFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, WorkingDirectory: .}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-mcp
      Description: The gate before the MCP tools
      CodeUri: functions
      Role: !GetAtt McpRole.Arn
      VpcConfig:
        SubnetIds: !If [HasVpc, !Split [",", !Ref SubnetIds], []]
        SecurityGroupIds: !If [HasVpc, !Split [",", !Ref SecurityGroupIds], []]
  McpRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref WriteLogs, !Ref ReadSecrets, !Ref InvokeUpstreams, !Ref WakeNotifier, !If [HasVpc, !Ref JoinVpc, !Ref "AWS::NoValue"]]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["dynamodb:GetItem", "dynamodb:BatchGetItem", "dynamodb:PutItem", "dynamodb:UpdateItem", "dynamodb:DeleteItem", "dynamodb:Query"]
                Resource: !Sub ${Table.Arn}${RestoredTableSuffix}
              - Effect: Allow
                Action: ["sqs:SendMessage"]
                Resource: !GetAtt Queue.Arn
  McpIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Gateway, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt McpFunction.Arn}
  McpPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref McpFunction
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Gateway}/*
  McpRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Gateway, RouteKey: "ANY /mcp", Target: !Sub "integrations/${McpIntegration}"}
  PublicMcpRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Gateway, RouteKey: "ANY /mcp/public", Target: !Sub "integrations/${McpIntegration}"}
  SiteMcpRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Gateway, RouteKey: "ANY /sites/{site}/mcp", Target: !Sub "integrations/${McpIntegration}"}
  SitePublicMcpRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Gateway, RouteKey: "ANY /sites/{site}/mcp/public", Target: !Sub "integrations/${McpIntegration}"}

  # OAuth, sign-in and approval.

  OAuthFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, WorkingDirectory: .}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-oauth
      Description: The authorization server, sign-in and approval
      MemorySize: 512
      CodeUri: functions
      Role: !GetAtt OAuthRole.Arn
  OAuthRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref WriteLogs, !Ref ReadSecrets]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["dynamodb:GetItem", "dynamodb:BatchGetItem", "dynamodb:PutItem", "dynamodb:UpdateItem", "dynamodb:DeleteItem", "dynamodb:Query"]
                Resource: !Sub ${Table.Arn}${RestoredTableSuffix}
              - Effect: Allow
                Action: ["dynamodb:Query"]
                Resource: !Sub ${Table.Arn}${RestoredTableSuffix}/index/*
              - Effect: Allow
                Action: ["sqs:SendMessage"]
                Resource: !GetAtt Queue.Arn
  OAuthIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Gateway, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt OAuthFunction.Arn}
  OAuthPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref OAuthFunction
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Gateway}/*
  OAuthRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Gateway, RouteKey: "ANY /oauth/{proxy+}", Target: !Sub "integrations/${OAuthIntegration}"}
  SiteOAuthRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Gateway, RouteKey: "ANY /sites/{site}/oauth/{proxy+}", Target: !Sub "integrations/${OAuthIntegration}"}
  ServerMetadataRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Gateway, RouteKey: "ANY /.well-known/oauth-authorization-server", Target: !Sub "integrations/${OAuthIntegration}"}
  ServerMetadataBelowRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Gateway, RouteKey: "ANY /.well-known/oauth-authorization-server/{proxy+}", Target: !Sub "integrations/${OAuthIntegration}"}
  ResourceMetadataRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Gateway, RouteKey: "ANY /.well-known/oauth-protected-resource", Target: !Sub "integrations/${OAuthIntegration}"}
  ResourceMetadataBelowRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Gateway, RouteKey: "ANY /.well-known/oauth-protected-resource/{proxy+}", Target: !Sub "integrations/${OAuthIntegration}"}

  # The console.

  ConsoleFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, WorkingDirectory: .}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-console
      Description: The operator's pages
      MemorySize: 512
      CodeUri: functions
      Role: !GetAtt ConsoleRole.Arn
  ConsoleRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref WriteLogs]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["dynamodb:GetItem", "dynamodb:BatchGetItem", "dynamodb:PutItem", "dynamodb:UpdateItem", "dynamodb:DeleteItem", "dynamodb:Query"]
                Resource: !Sub ${Table.Arn}${RestoredTableSuffix}
              - Effect: Allow
                Action: ["dynamodb:Query"]
                Resource: !Sub ${Table.Arn}${RestoredTableSuffix}/index/*
              - Effect: Allow
                Action: ["sqs:SendMessage"]
                Resource: !GetAtt Queue.Arn
  ConsoleIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Gateway, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt ConsoleFunction.Arn}
  ConsolePermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref ConsoleFunction
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Gateway}/*
  ConsoleRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Gateway, RouteKey: "ANY /console", Target: !Sub "integrations/${ConsoleIntegration}"}
  ConsolePagesRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Gateway, RouteKey: "ANY /console/{proxy+}", Target: !Sub "integrations/${ConsoleIntegration}"}
  SiteConsoleRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Gateway, RouteKey: "ANY /sites/{site}/console", Target: !Sub "integrations/${ConsoleIntegration}"}
  SiteConsolePagesRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Gateway, RouteKey: "ANY /sites/{site}/console/{proxy+}", Target: !Sub "integrations/${ConsoleIntegration}"}

  # The worker. A message only wakes it; seats in the table keep it to queue.workers tasks at a time.

  WorkerFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, WorkingDirectory: .}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-worker
      Description: Runs background tasks
      CodeUri: functions
      Role: !GetAtt WorkerRole.Arn
      VpcConfig:
        SubnetIds: !If [HasVpc, !Split [",", !Ref SubnetIds], []]
        SecurityGroupIds: !If [HasVpc, !Split [",", !Ref SecurityGroupIds], []]
      Timeout: 900
      # It wakes its successor when its time runs short, and Lambda would cut a long backlog off as a loop.
      RecursiveLoop: Allow
      ReservedConcurrentExecutions: !If [HasReservedWorker, !Ref WorkerConcurrency, !Ref "AWS::NoValue"]
      Events:
        Tasks:
          Type: SQS
          Properties:
            Queue: !GetAtt Queue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref WorkerConcurrency}
  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref WriteLogs, !Ref ReadSecrets, !Ref InvokeUpstreams, !Ref WakeNotifier, !If [HasVpc, !Ref JoinVpc, !Ref "AWS::NoValue"]]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["dynamodb:GetItem", "dynamodb:BatchGetItem", "dynamodb:PutItem", "dynamodb:UpdateItem", "dynamodb:DeleteItem", "dynamodb:Query"]
                Resource: !Sub ${Table.Arn}${RestoredTableSuffix}
              - Effect: Allow
                Action: ["sqs:SendMessage", "sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes", "sqs:ChangeMessageVisibility"]
                Resource: !GetAtt Queue.Arn
              - Effect: Allow
                Action: ["sqs:SendMessage"]
                Resource: !GetAtt DeadLetters.Arn

  # The sweeper. A failed run is not retried, because the next is a minute away.

  SweeperFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, WorkingDirectory: .}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-sweeper
      Description: Finishes what a dead process left
      CodeUri: functions
      Role: !GetAtt SweeperRole.Arn
      Timeout: 55
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
      Events:
        Minute:
          Type: Schedule
          Properties: {Schedule: rate(1 minute)}
  SweeperRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref WriteLogs, !Ref WakeNotifier]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["dynamodb:GetItem", "dynamodb:BatchGetItem", "dynamodb:PutItem", "dynamodb:UpdateItem", "dynamodb:DeleteItem", "dynamodb:Query"]
                Resource: !Sub ${Table.Arn}${RestoredTableSuffix}
              - Effect: Allow
                Action: ["dynamodb:Query"]
                Resource: !Sub ${Table.Arn}${RestoredTableSuffix}/index/*
              # The stack's own table tells the command line of a restored one.
              - !If
                - HasRestoredTable
                - Effect: Allow
                  Action: ["dynamodb:PutItem", "dynamodb:UpdateItem"]
                  Resource: !GetAtt Table.Arn
                  Condition:
                    ForAllValues:StringLike: {"dynamodb:LeadingKeys": ["installation"]}
                - !Ref AWS::NoValue
              # An upgrade goes through the API keys.
              - Effect: Allow
                Action: ["dynamodb:Query"]
                Resource: !Sub ${Table.Arn}${RestoredTableSuffix}
                Condition:
                  ForAllValues:StringLike: {"dynamodb:LeadingKeys": ["keys#*"]}
              - Effect: Allow
                Action: ["sqs:SendMessage"]
                Resource: !GetAtt Queue.Arn

  # The notifier. It runs only if the policy has `notify`.

  NotifierFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, WorkingDirectory: .}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-notifier
      Description: Posts notices to the operator's webhooks
      CodeUri: functions
      Role: !GetAtt NotifierRole.Arn
      Events:
        Rings:
          Type: SQS
          Properties: {Queue: !GetAtt NoticeQueue.Arn, BatchSize: 1, FunctionResponseTypes: [ReportBatchItemFailures]}
  NotifierRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref WriteLogs, !Ref ReadSecrets]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              # It cannot read an operation's record, and so not its arguments.
              - Effect: Allow
                Action: ["dynamodb:GetItem"]
                Resource: !Sub ${Table.Arn}${RestoredTableSuffix}
                Condition:
                  ForAllValues:StringLike: {"dynamodb:LeadingKeys": ["notified#*", "settings#*", "installation"]}
              - Effect: Allow
                Action: ["dynamodb:PutItem"]
                Resource: !Sub ${Table.Arn}${RestoredTableSuffix}
                Condition:
                  ForAllValues:StringLike: {"dynamodb:LeadingKeys": ["notified#*"]}
              - Effect: Allow
                Action: ["dynamodb:Query"]
                Resource: !Sub ${Table.Arn}${RestoredTableSuffix}/index/by_outcome
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes", "sqs:ChangeMessageVisibility"]
                Resource: !GetAtt NoticeQueue.Arn

  # The sample. No route leads to it, and its role reaches only its own items.

  SampleFunction:
    Type: AWS::Serverless::Function
    Condition: HasSample
    Metadata: {BuildMethod: makefile, WorkingDirectory: .}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-sample
      Description: A messaging service that delivers nothing
      CodeUri: functions
      Role: !GetAtt SampleRole.Arn
  SampleRole:
    Type: AWS::IAM::Role
    Condition: HasSample
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref WriteLogs]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:UpdateItem", "dynamodb:Query"]
                Resource: !Sub ${Table.Arn}${RestoredTableSuffix}
                Condition:
                  ForAllValues:StringLike: {"dynamodb:LeadingKeys": ["sample#*"]}

  # Alarms.

  AlarmTopic:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties: {TopicArn: !Ref AlarmTopic, Protocol: email, Endpoint: !Ref AlarmEmail}

  LimiterUnavailableAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Weir could not reach its counters, and answered 503. Look for throttling of the table.
      Namespace: Weir
      MetricName: LimiterUnavailable
      Dimensions: [{Name: Stack, Value: !Ref "AWS::StackName"}]
      Statistic: Sum
      Period: 60
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  UncertainWritesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A write may or may not have been applied. Find it with `weir task list`, check the upstream, and settle it.
      Namespace: Weir
      MetricName: UncertainWrites
      Dimensions: [{Name: Stack, Value: !Ref "AWS::StackName"}]
      Statistic: Sum
      Period: 60
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  OldestTaskAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A task has been unfinished for long. Look at the console's queue and the worker's log.
      Namespace: Weir
      MetricName: OldestTaskAge
      Dimensions: [{Name: Stack, Value: !Ref "AWS::StackName"}]
      Statistic: Maximum
      Period: 60
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: !Ref OldestTaskAlarmSeconds
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  SweeperAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The sweeper keeps failing, so lost tasks are not picked up and the oldest task goes unreported. Look at its log.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref SweeperFunction}]
      Statistic: Sum
      Period: 60
      EvaluationPeriods: 5
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The worker gave up on a message. Look at its log, then purge the dead-letter queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetters.QueueName}]
      Statistic: Maximum
      Period: 60
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  GatewayErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Callers keep getting 5xx answers, from an upstream, from Weir or from API Gateway. Look at the dashboard and the console's recent activity.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref Gateway}]
      Statistic: Sum
      Period: 60
      EvaluationPeriods: 5
      DatapointsToAlarm: 3
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  # Each function's errors and throttles. One failed sweep does no harm, so that has the slower alarm above.

  ApiErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmDescription: The function crashed or timed out. Its log says why.,
      Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Ref ApiFunction}],
      Statistic: Sum, Period: 60, EvaluationPeriods: 1, ComparisonOperator: GreaterThanOrEqualToThreshold, Threshold: 1,
      TreatMissingData: notBreaching, AlarmActions: [!Ref AlarmTopic]}
  McpErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmDescription: The function crashed or timed out. Its log says why.,
      Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Ref McpFunction}],
      Statistic: Sum, Period: 60, EvaluationPeriods: 1, ComparisonOperator: GreaterThanOrEqualToThreshold, Threshold: 1,
      TreatMissingData: notBreaching, AlarmActions: [!Ref AlarmTopic]}
  OAuthErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmDescription: The function crashed or timed out. Its log says why.,
      Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Ref OAuthFunction}],
      Statistic: Sum, Period: 60, EvaluationPeriods: 1, ComparisonOperator: GreaterThanOrEqualToThreshold, Threshold: 1,
      TreatMissingData: notBreaching, AlarmActions: [!Ref AlarmTopic]}
  ConsoleErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmDescription: The function crashed or timed out. Its log says why.,
      Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Ref ConsoleFunction}],
      Statistic: Sum, Period: 60, EvaluationPeriods: 1, ComparisonOperator: GreaterThanOrEqualToThreshold, Threshold: 1,
      TreatMissingData: notBreaching, AlarmActions: [!Ref AlarmTopic]}
  WorkerErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmDescription: The function crashed or timed out. Its log says why.,
      Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Ref WorkerFunction}],
      Statistic: Sum, Period: 60, EvaluationPeriods: 1, ComparisonOperator: GreaterThanOrEqualToThreshold, Threshold: 1,
      TreatMissingData: notBreaching, AlarmActions: [!Ref AlarmTopic]}
  NotifierErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmDescription: The function crashed or timed out. Its log says why.,
      Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Ref NotifierFunction}],
      Statistic: Sum, Period: 60, EvaluationPeriods: 1, ComparisonOperator: GreaterThanOrEqualToThreshold, Threshold: 1,
      TreatMissingData: notBreaching, AlarmActions: [!Ref AlarmTopic]}

  ApiThrottlesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmDescription: Lambda had no concurrency left. Raise the account's quota.,
      Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref ApiFunction}],
      Statistic: Sum, Period: 60, EvaluationPeriods: 1, ComparisonOperator: GreaterThanOrEqualToThreshold, Threshold: 1,
      TreatMissingData: notBreaching, AlarmActions: [!Ref AlarmTopic]}
  McpThrottlesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmDescription: Lambda had no concurrency left. Raise the account's quota.,
      Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref McpFunction}],
      Statistic: Sum, Period: 60, EvaluationPeriods: 1, ComparisonOperator: GreaterThanOrEqualToThreshold, Threshold: 1,
      TreatMissingData: notBreaching, AlarmActions: [!Ref AlarmTopic]}
  OAuthThrottlesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmDescription: Lambda had no concurrency left. Raise the account's quota.,
      Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref OAuthFunction}],
      Statistic: Sum, Period: 60, EvaluationPeriods: 1, ComparisonOperator: GreaterThanOrEqualToThreshold, Threshold: 1,
      TreatMissingData: notBreaching, AlarmActions: [!Ref AlarmTopic]}
  ConsoleThrottlesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmDescription: Lambda had no concurrency left. Raise the account's quota.,
      Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref ConsoleFunction}],
      Statistic: Sum, Period: 60, EvaluationPeriods: 1, ComparisonOperator: GreaterThanOrEqualToThreshold, Threshold: 1,
      TreatMissingData: notBreaching, AlarmActions: [!Ref AlarmTopic]}
  WorkerThrottlesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmDescription: Lambda had no concurrency left. Raise the account's quota.,
      Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref WorkerFunction}],
      Statistic: Sum, Period: 60, EvaluationPeriods: 1, ComparisonOperator: GreaterThanOrEqualToThreshold, Threshold: 1,
      TreatMissingData: notBreaching, AlarmActions: [!Ref AlarmTopic]}
  NotifierThrottlesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmDescription: Lambda had no concurrency left. Raise the account's quota.,
      Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref NotifierFunction}],
      Statistic: Sum, Period: 60, EvaluationPeriods: 1, ComparisonOperator: GreaterThanOrEqualToThreshold, Threshold: 1,
      TreatMissingData: notBreaching, AlarmActions: [!Ref AlarmTopic]}
  SweeperThrottlesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmDescription: Lambda had no concurrency left. Raise the account's quota.,
      Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref SweeperFunction}],
      Statistic: Sum, Period: 60, EvaluationPeriods: 1, ComparisonOperator: GreaterThanOrEqualToThreshold, Threshold: 1,
      TreatMissingData: notBreaching, AlarmActions: [!Ref AlarmTopic]}

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      # The names of dashboards are shared by all regions.
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region}
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Requests at the gateway", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["AWS/ApiGateway", "Count", "ApiId", "${Gateway}"],
              ["AWS/ApiGateway", "4xx", "ApiId", "${Gateway}"],
              ["AWS/ApiGateway", "5xx", "ApiId", "${Gateway}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Budgets", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["Weir", "Admitted", "Stack", "${AWS::StackName}"],
              ["Weir", "Refused", "Stack", "${AWS::StackName}"],
              ["Weir", "ShadowRefused", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Latency at the gateway, p99", "region": "${AWS::Region}", "stat": "p99", "period": 60, "metrics": [
              ["AWS/ApiGateway", "Latency", "ApiId", "${Gateway}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Uncertain writes, and counters out of reach", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["Weir", "UncertainWrites", "Stack", "${AWS::StackName}"],
              ["Weir", "LimiterUnavailable", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Queue", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
              ["Weir", "QueueDepth", "Stack", "${AWS::StackName}"],
              ["Weir", "OldestTaskAge", "Stack", "${AWS::StackName}", {"yAxis": "right"}],
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${DeadLetters.QueueName}", {"label": "Dead letters"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Throttles of the table", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["AWS/DynamoDB", "ReadThrottleEvents", "TableName", "${Table}${RestoredTableSuffix}"],
              ["AWS/DynamoDB", "WriteThrottleEvents", "TableName", "${Table}${RestoredTableSuffix}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Errors of the functions", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["AWS/Lambda", "Errors", "FunctionName", "${ApiFunction}"],
              ["AWS/Lambda", "Errors", "FunctionName", "${McpFunction}"],
              ["AWS/Lambda", "Errors", "FunctionName", "${OAuthFunction}"],
              ["AWS/Lambda", "Errors", "FunctionName", "${ConsoleFunction}"],
              ["AWS/Lambda", "Errors", "FunctionName", "${WorkerFunction}"],
              ["AWS/Lambda", "Errors", "FunctionName", "${NotifierFunction}"],
              ["AWS/Lambda", "Errors", "FunctionName", "${SweeperFunction}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Throttles of the functions", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["AWS/Lambda", "Throttles", "FunctionName", "${ApiFunction}"],
              ["AWS/Lambda", "Throttles", "FunctionName", "${McpFunction}"],
              ["AWS/Lambda", "Throttles", "FunctionName", "${OAuthFunction}"],
              ["AWS/Lambda", "Throttles", "FunctionName", "${ConsoleFunction}"],
              ["AWS/Lambda", "Throttles", "FunctionName", "${WorkerFunction}"],
              ["AWS/Lambda", "Throttles", "FunctionName", "${NotifierFunction}"],
              ["AWS/Lambda", "Throttles", "FunctionName", "${SweeperFunction}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Instances at once", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
              ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${ApiFunction}"],
              ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${McpFunction}"],
              ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${OAuthFunction}"],
              ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${ConsoleFunction}"],
              ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${WorkerFunction}"],
              ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${NotifierFunction}"],
              ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${SweeperFunction}"]]}}
        ]}

Outputs:
  Url:
    Description: The REST API. The MCP server is at /mcp, and the console at /console.
    Value: !If [HasPublicUrl, !Ref PublicUrl, !If [HasDomain, !Sub "https://${DomainName}", !GetAtt Gateway.ApiEndpoint]]
  DomainTarget:
    Condition: HasDomain
    Description: Without a HostedZoneId, point the domain here with a CNAME record.
    Value: !GetAtt Domain.RegionalDomainName
  Step1AddUser:
    Description: Add the first user.
    Value: !Sub weir user add demo --can read,write,money,admin --stack ${AWS::StackName}
  Step2CreateKey:
    Description: Create an API key. It is shown once.
    Value: !Sub export WEIR_API_KEY=$(weir key create --user demo --scopes read,write,money --stack ${AWS::StackName})
  Step3Check:
    Description: Check the installation from outside.
    Value: !Join [" ", [weir doctor, !If [HasPublicUrl, !Ref PublicUrl, !If [HasDomain, !Sub "https://${DomainName}", !GetAtt Gateway.ApiEndpoint]]]]
  Step4SignIn:
    Description: Get a link that signs you in to the console.
    Value: !Sub weir login demo --stack ${AWS::StackName}
  DashboardName:
    Description: The dashboard in CloudWatch.
    Value: !Ref Dashboard
  AlarmTopicArn:
    Description: Subscribe your pager to this topic.
    Value: !Ref AlarmTopic
  UpstreamCallerRoles:
    Description: The only roles that should be able to invoke a lambda:// upstream.
    Value: !Sub ${ApiRole.Arn},${McpRole.Arn},${WorkerRole.Arn}
