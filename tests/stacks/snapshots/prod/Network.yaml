Description: 'MangaAssist prod: the VPC and its security groups'
Outputs:
  PublishOutputFnGetAttFirewallCache0CFB9052GroupIdD7EE6AE3:
    Value: <FirewallCache0CFB9052.GroupId>
  PublishOutputFnGetAttFirewallEndpoint4B24FA70GroupId6B0519EA:
    Value: <FirewallEndpoint4B24FA70.GroupId>
  PublishOutputFnGetAttFirewallIndexer464CDCB3GroupId3609020C:
    Value: <FirewallIndexer464CDCB3.GroupId>
  PublishOutputFnGetAttFirewallLoadBalancerBFBE6103GroupIdD47058F2:
    Value: <FirewallLoadBalancerBFBE6103.GroupId>
  PublishOutputFnGetAttFirewallOrchestrator5FB43E40GroupId8B63C0DF:
    Value: <FirewallOrchestrator5FB43E40.GroupId>
  PublishOutputFnGetAttFirewallSearch0C7DC312GroupIdBB8207F8:
    Value: <FirewallSearch0C7DC312.GroupId>
  PublishOutputRefVpc8378EB385002A76F:
    Value: <Vpc8378EB38>
  PublishOutputRefVpcPrivateSubnet1Subnet536B997ACF478E51:
    Value: <VpcPrivateSubnet1Subnet536B997A>
  PublishOutputRefVpcPrivateSubnet2Subnet3788AAA1CBFEB195:
    Value: <VpcPrivateSubnet2Subnet3788AAA1>
Parameters:
  BootstrapVersion:
    Default: /cdk-bootstrap/hnb659fds/version
    Description: Version of the CDK Bootstrap resources in this environment, automatically retrieved from SSM Parameter
      Store. [cdk:skip]
    Type: AWS::SSM::Parameter::Value<String>
Resources:
  FirewallCache0CFB9052:
    Properties:
      GroupDescription: MangaAssist-prod-Network/Firewall/Cache
      SecurityGroupEgress:
      - CidrIp: 255.255.255.255/32
        Description: Disallow all traffic
        FromPort: 252
        IpProtocol: icmp
        ToPort: 86
      VpcId: <Vpc8378EB38>
    Type: AWS::EC2::SecurityGroup
  FirewallCachefromMangaAssistprodNetworkFirewallOrchestratorE6EAE6856379FBC7CCB0:
    Properties:
      Description: Orchestrator to Cache
      FromPort: 6379
      GroupId: <FirewallCache0CFB9052.GroupId>
      IpProtocol: tcp
      SourceSecurityGroupId: <FirewallOrchestrator5FB43E40.GroupId>
      ToPort: 6379
    Type: AWS::EC2::SecurityGroupIngress
  FirewallEndpoint4B24FA70:
    Properties:
      GroupDescription: MangaAssist-prod-Network/Firewall/Endpoint
      SecurityGroupEgress:
      - CidrIp: 0.0.0.0/0
        Description: AWS APIs
        FromPort: 443
        IpProtocol: tcp
        ToPort: 443
      VpcId: <Vpc8378EB38>
    Type: AWS::EC2::SecurityGroup
  FirewallIndexer464CDCB3:
    Properties:
      GroupDescription: MangaAssist-prod-Network/Firewall/Indexer
      SecurityGroupEgress:
      - CidrIp: 0.0.0.0/0
        Description: AWS APIs
        FromPort: 443
        IpProtocol: tcp
        ToPort: 443
      VpcId: <Vpc8378EB38>
    Type: AWS::EC2::SecurityGroup
  FirewallIndexertoMangaAssistprodNetworkFirewallSearch0C3F526D4431D0BB5C3:
    Properties:
      Description: Indexer to Search
      DestinationSecurityGroupId: <FirewallSearch0C7DC312.GroupId>
      FromPort: 443
      GroupId: <FirewallIndexer464CDCB3.GroupId>
      IpProtocol: tcp
      ToPort: 443
    Type: AWS::EC2::SecurityGroupEgress
  FirewallLoadBalancerBFBE6103:
    Properties:
      GroupDescription: MangaAssist-prod-Network/Firewall/LoadBalancer
      VpcId: <Vpc8378EB38>
    Type: AWS::EC2::SecurityGroup
  FirewallLoadBalancertoMangaAssistprodNetworkFirewallOrchestratorE6EAE6858000580730E7:
    Properties:
      Description: LoadBalancer to Orchestrator
      DestinationSecurityGroupId: <FirewallOrchestrator5FB43E40.GroupId>
      FromPort: 8000
      GroupId: <FirewallLoadBalancerBFBE6103.GroupId>
      IpProtocol: tcp
      ToPort: 8000
    Type: AWS::EC2::SecurityGroupEgress
  FirewallOrchestrator5FB43E40:
    Properties:
      GroupDescription: MangaAssist-prod-Network/Firewall/Orchestrator
      SecurityGroupEgress:
      - CidrIp: 0.0.0.0/0
        Description: AWS APIs
        FromPort: 443
        IpProtocol: tcp
        ToPort: 443
      VpcId: <Vpc8378EB38>
    Type: AWS::EC2::SecurityGroup
  FirewallOrchestratorfromMangaAssistprodNetworkFirewallLoadBalancerD87F975E80009FC17B51:
    Properties:
      Description: LoadBalancer to Orchestrator
      FromPort: 8000
      GroupId: <FirewallOrchestrator5FB43E40.GroupId>
      IpProtocol: tcp
      SourceSecurityGroupId: <FirewallLoadBalancerBFBE6103.GroupId>
      ToPort: 8000
    Type: AWS::EC2::SecurityGroupIngress
  FirewallOrchestratortoMangaAssistprodNetworkFirewallCacheD0B32B3963799E711309:
    Properties:
      Description: Orchestrator to Cache
      DestinationSecurityGroupId: <FirewallCache0CFB9052.GroupId>
      FromPort: 6379
      GroupId: <FirewallOrchestrator5FB43E40.GroupId>
      IpProtocol: tcp
      ToPort: 6379
    Type: AWS::EC2::SecurityGroupEgress
  FirewallOrchestratortoMangaAssistprodNetworkFirewallSearch0C3F526D44364DB17F1:
    Properties:
      Description: Orchestrator to Search
      DestinationSecurityGroupId: <FirewallSearch0C7DC312.GroupId>
      FromPort: 443
      GroupId: <FirewallOrchestrator5FB43E40.GroupId>
      IpProtocol: tcp
      ToPort: 443
    Type: AWS::EC2::SecurityGroupEgress
  FirewallSearch0C7DC312:
    Properties:
      GroupDescription: MangaAssist-prod-Network/Firewall/Search
      SecurityGroupEgress:
      - CidrIp: 255.255.255.255/32
        Description: Disallow all traffic
        FromPort: 252
        IpProtocol: icmp
        ToPort: 86
      VpcId: <Vpc8378EB38>
    Type: AWS::EC2::SecurityGroup
  FirewallSearchfromMangaAssistprodNetworkFirewallIndexerBA8270D04433EC59D06:
    Properties:
      Description: Indexer to Search
      FromPort: 443
      GroupId: <FirewallSearch0C7DC312.GroupId>
      IpProtocol: tcp
      SourceSecurityGroupId: <FirewallIndexer464CDCB3.GroupId>
      ToPort: 443
    Type: AWS::EC2::SecurityGroupIngress
  FirewallSearchfromMangaAssistprodNetworkFirewallOrchestratorE6EAE685443529D1F36:
    Properties:
      Description: Orchestrator to Search
      FromPort: 443
      GroupId: <FirewallSearch0C7DC312.GroupId>
      IpProtocol: tcp
      SourceSecurityGroupId: <FirewallOrchestrator5FB43E40.GroupId>
      ToPort: 443
    Type: AWS::EC2::SecurityGroupIngress
  FlowLogs16C1943A:
    DeletionPolicy: Retain
    Properties:
      RetentionInDays: 30
    Type: AWS::Logs::LogGroup
    UpdateReplacePolicy: Retain
  Vpc8378EB38:
    Properties:
      CidrBlock: 10.0.0.0/16
      EnableDnsHostnames: true
      EnableDnsSupport: true
      InstanceTenancy: default
      Tags:
      - Key: Name
        Value: MangaAssist-prod-Network/Vpc
    Type: AWS::EC2::VPC
  VpcDynamoDB6FB9CBF5:
    Properties:
      RouteTableIds:
      - <VpcPrivateSubnet1RouteTableB2C5B500>
      - <VpcPrivateSubnet2RouteTableA678073B>
      ServiceName: com.amazonaws.<AWS::Region>.dynamodb
      Tags:
      - Key: Name
        Value: MangaAssist-prod-Network/Vpc
      VpcEndpointType: Gateway
      VpcId: <Vpc8378EB38>
    Type: AWS::EC2::VPCEndpoint
  VpcIGWD7BA715C:
    Properties:
      Tags:
      - Key: Name
        Value: MangaAssist-prod-Network/Vpc
    Type: AWS::EC2::InternetGateway
  VpcPrivateSubnet1DefaultRouteBE02A9ED:
    Properties:
      DestinationCidrBlock: 0.0.0.0/0
      NatGatewayId: <VpcPublicSubnet1NATGateway4D7517AA>
      RouteTableId: <VpcPrivateSubnet1RouteTableB2C5B500>
    Type: AWS::EC2::Route
  VpcPrivateSubnet1RouteTableAssociation70C59FA6:
    Properties:
      RouteTableId: <VpcPrivateSubnet1RouteTableB2C5B500>
      SubnetId: <VpcPrivateSubnet1Subnet536B997A>
    Type: AWS::EC2::SubnetRouteTableAssociation
  VpcPrivateSubnet1RouteTableB2C5B500:
    Properties:
      Tags:
      - Key: Name
        Value: MangaAssist-prod-Network/Vpc/PrivateSubnet1
      VpcId: <Vpc8378EB38>
    Type: AWS::EC2::RouteTable
  VpcPrivateSubnet1Subnet536B997A:
    Properties:
      AvailabilityZoneId: use1-az1
      CidrBlock: 10.0.64.0/18
      MapPublicIpOnLaunch: false
      Tags:
      - Key: aws-cdk:subnet-name
        Value: Private
      - Key: aws-cdk:subnet-type
        Value: Private
      - Key: Name
        Value: MangaAssist-prod-Network/Vpc/PrivateSubnet1
      VpcId: <Vpc8378EB38>
    Type: AWS::EC2::Subnet
  VpcPrivateSubnet2DefaultRoute060D2087:
    Properties:
      DestinationCidrBlock: 0.0.0.0/0
      NatGatewayId: <VpcPublicSubnet2NATGateway9182C01D>
      RouteTableId: <VpcPrivateSubnet2RouteTableA678073B>
    Type: AWS::EC2::Route
  VpcPrivateSubnet2RouteTableA678073B:
    Properties:
      Tags:
      - Key: Name
        Value: MangaAssist-prod-Network/Vpc/PrivateSubnet2
      VpcId: <Vpc8378EB38>
    Type: AWS::EC2::RouteTable
  VpcPrivateSubnet2RouteTableAssociationA89CAD56:
    Properties:
      RouteTableId: <VpcPrivateSubnet2RouteTableA678073B>
      SubnetId: <VpcPrivateSubnet2Subnet3788AAA1>
    Type: AWS::EC2::SubnetRouteTableAssociation
  VpcPrivateSubnet2Subnet3788AAA1:
    Properties:
      AvailabilityZoneId: use1-az2
      CidrBlock: 10.0.128.0/18
      MapPublicIpOnLaunch: false
      Tags:
      - Key: aws-cdk:subnet-name
        Value: Private
      - Key: aws-cdk:subnet-type
        Value: Private
      - Key: Name
        Value: MangaAssist-prod-Network/Vpc/PrivateSubnet2
      VpcId: <Vpc8378EB38>
    Type: AWS::EC2::Subnet
  VpcPublicSubnet1DefaultRoute3DA9E72A:
    DependsOn:
    - VpcVPCGWBF912B6E
    Properties:
      DestinationCidrBlock: 0.0.0.0/0
      GatewayId: <VpcIGWD7BA715C>
      RouteTableId: <VpcPublicSubnet1RouteTable6C95E38E>
    Type: AWS::EC2::Route
  VpcPublicSubnet1EIPD7E02669:
    Properties:
      Domain: vpc
      Tags:
      - Key: Name
        Value: MangaAssist-prod-Network/Vpc/PublicSubnet1
    Type: AWS::EC2::EIP
  VpcPublicSubnet1NATGateway4D7517AA:
    DependsOn:
    - VpcPublicSubnet1DefaultRoute3DA9E72A
    - VpcPublicSubnet1RouteTableAssociation97140677
    Properties:
      AllocationId: <VpcPublicSubnet1EIPD7E02669.AllocationId>
      SubnetId: <VpcPublicSubnet1Subnet5C2D37C4>
      Tags:
      - Key: Name
        Value: MangaAssist-prod-Network/Vpc/PublicSubnet1
    Type: AWS::EC2::NatGateway
  VpcPublicSubnet1RouteTable6C95E38E:
    Properties:
      Tags:
      - Key: Name
        Value: MangaAssist-prod-Network/Vpc/PublicSubnet1
      VpcId: <Vpc8378EB38>
    Type: AWS::EC2::RouteTable
  VpcPublicSubnet1RouteTableAssociation97140677:
    Properties:
      RouteTableId: <VpcPublicSubnet1RouteTable6C95E38E>
      SubnetId: <VpcPublicSubnet1Subnet5C2D37C4>
    Type: AWS::EC2::SubnetRouteTableAssociation
  VpcPublicSubnet1Subnet5C2D37C4:
    Properties:
      AvailabilityZoneId: use1-az1
      CidrBlock: 10.0.0.0/26
      MapPublicIpOnLaunch: false
      Tags:
      - Key: aws-cdk:subnet-name
        Value: Public
      - Key: aws-cdk:subnet-type
        Value: Public
      - Key: Name
        Value: MangaAssist-prod-Network/Vpc/PublicSubnet1
      VpcId: <Vpc8378EB38>
    Type: AWS::EC2::Subnet
  VpcPublicSubnet2DefaultRoute97F91067:
    DependsOn:
    - VpcVPCGWBF912B6E
    Properties:
      DestinationCidrBlock: 0.0.0.0/0
      GatewayId: <VpcIGWD7BA715C>
      RouteTableId: <VpcPublicSubnet2RouteTable94F7E489>
    Type: AWS::EC2::Route
  VpcPublicSubnet2EIP3C605A87:
    Properties:
      Domain: vpc
      Tags:
      - Key: Name
        Value: MangaAssist-prod-Network/Vpc/PublicSubnet2
    Type: AWS::EC2::EIP
  VpcPublicSubnet2NATGateway9182C01D:
    DependsOn:
    - VpcPublicSubnet2DefaultRoute97F91067
    - VpcPublicSubnet2RouteTableAssociationDD5762D8
    Properties:
      AllocationId: <VpcPublicSubnet2EIP3C605A87.AllocationId>
      SubnetId: <VpcPublicSubnet2Subnet691E08A3>
      Tags:
      - Key: Name
        Value: MangaAssist-prod-Network/Vpc/PublicSubnet2
    Type: AWS::EC2::NatGateway
  VpcPublicSubnet2RouteTable94F7E489:
    Properties:
      Tags:
      - Key: Name
        Value: MangaAssist-prod-Network/Vpc/PublicSubnet2
      VpcId: <Vpc8378EB38>
    Type: AWS::EC2::RouteTable
  VpcPublicSubnet2RouteTableAssociationDD5762D8:
    Properties:
      RouteTableId: <VpcPublicSubnet2RouteTable94F7E489>
      SubnetId: <VpcPublicSubnet2Subnet691E08A3>
    Type: AWS::EC2::SubnetRouteTableAssociation
  VpcPublicSubnet2Subnet691E08A3:
    Properties:
      AvailabilityZoneId: use1-az2
      CidrBlock: 10.0.0.64/26
      MapPublicIpOnLaunch: false
      Tags:
      - Key: aws-cdk:subnet-name
        Value: Public
      - Key: aws-cdk:subnet-type
        Value: Public
      - Key: Name
        Value: MangaAssist-prod-Network/Vpc/PublicSubnet2
      VpcId: <Vpc8378EB38>
    Type: AWS::EC2::Subnet
  VpcRejectedFlowLogEAC6DE8E:
    Properties:
      DeliverLogsPermissionArn: <VpcRejectedIAMRole136DD74E.Arn>
      LogDestinationType: cloud-watch-logs
      LogGroupName: <FlowLogs16C1943A>
      ResourceId: <Vpc8378EB38>
      ResourceType: VPC
      Tags:
      - Key: Name
        Value: MangaAssist-prod-Network/Vpc/Rejected
      TrafficType: REJECT
    Type: AWS::EC2::FlowLog
  VpcRejectedIAMRole136DD74E:
    Properties:
      AssumeRolePolicyDocument:
        Statement:
        - Action: sts:AssumeRole
          Effect: Allow
          Principal:
            Service: vpc-flow-logs.amazonaws.com
        Version: '2012-10-17'
      Tags:
      - Key: Name
        Value: MangaAssist-prod-Network/Vpc/Rejected
    Type: AWS::IAM::Role
  VpcRejectedIAMRoleDefaultPolicy56BCE5D0:
    Properties:
      PolicyDocument:
        Statement:
        - Action:
          - logs:CreateLogStream
          - logs:DescribeLogStreams
          - logs:PutLogEvents
          Effect: Allow
          Resource: <FlowLogs16C1943A.Arn>
        Version: '2012-10-17'
      PolicyName: VpcRejectedIAMRoleDefaultPolicy56BCE5D0
      Roles:
      - <VpcRejectedIAMRole136DD74E>
    Type: AWS::IAM::Policy
  VpcS3A5408339:
    Properties:
      RouteTableIds:
      - <VpcPrivateSubnet1RouteTableB2C5B500>
      - <VpcPrivateSubnet2RouteTableA678073B>
      ServiceName: com.amazonaws.<AWS::Region>.s3
      Tags:
      - Key: Name
        Value: MangaAssist-prod-Network/Vpc
      VpcEndpointType: Gateway
      VpcId: <Vpc8378EB38>
    Type: AWS::EC2::VPCEndpoint
  VpcVPCGWBF912B6E:
    Properties:
      InternetGatewayId: <VpcIGWD7BA715C>
      VpcId: <Vpc8378EB38>
    Type: AWS::EC2::VPCGatewayAttachment
Rules:
  CheckBootstrapVersion:
    Assertions:
    - Assert:
        Fn::Not:
        - Fn::Contains:
          - - '1'
            - '2'
            - '3'
            - '4'
            - '5'
          - <BootstrapVersion>
      AssertDescription: CDK bootstrap stack version 6 required. Please run 'cdk bootstrap' with a recent version
        of the CDK CLI.
