AWSTemplateFormatVersion: "2010-09-09"
Description: Carries Amazon's listing notifications to trueshelf. Written by `trueshelf setup`.

Parameters:
  EventSource:
    Type: String
    Default: "aws.partner/sellingpartnerapi.amazon.com/ACCOUNT/APPLICATION"
    Description: The partner event source that Amazon made for the destination. The bus takes its name.
  CreateBus:
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
    Description: Set to false if that source has its bus already.
  QueueName:
    Type: String
    Default: trueshelf-listing-events
    Description: The queue's name. The two dead-letter queues are named after it.

Conditions:
  NeedsBus: !Equals [!Ref CreateBus, "true"]

Resources:
  # Kept if the stack is deleted: without its bus a source drops events, and may never associate again.
  Bus:
    Type: AWS::Events::EventBus
    Condition: NeedsBus
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      Name: !Ref EventSource
      EventSourceName: !Ref EventSource

  Rule:
    Type: AWS::Events::Rule
    Properties:
      EventBusName: !If [NeedsBus, !Ref Bus, !Ref EventSource]
      EventPattern:
        source:
          - prefix: !Ref EventSource
        detail-type:
          - NOTIFICATION_TYPES
      Targets:
        - Id: trueshelf
          Arn: !GetAtt Queue.Arn
          DeadLetterConfig:
            Arn: !GetAtt Undelivered.Arn

  # A message keeps its age in a dead-letter queue, which must therefore keep it for longer.
  # The three queues outlive the stack, since they may hold events that nothing has stored.
  Queue:
    Type: AWS::SQS::Queue
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      QueueName: !Ref QueueName
      VisibilityTimeout: 30
      MessageRetentionPeriod: 604800
      SqsManagedSseEnabled: true
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt Unprocessed.Arn
        maxReceiveCount: 10

  # What trueshelf received ten times and never stored.
  Unprocessed:
    Type: AWS::SQS::Queue
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      QueueName: !Sub "${QueueName}-unprocessed"
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true

  # What EventBridge couldn't put in the queue.
  Undelivered:
    Type: AWS::SQS::Queue
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      QueueName: !Sub "${QueueName}-undelivered"
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true

  # Without these two, every call to Amazon succeeds and nothing arrives.
  QueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Queue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: events.amazonaws.com
            Action: sqs:SendMessage
            Resource: !GetAtt Queue.Arn
            Condition:
              ArnEquals:
                aws:SourceArn: !GetAtt Rule.Arn

  UndeliveredPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Undelivered]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: events.amazonaws.com
            Action: sqs:SendMessage
            Resource: !GetAtt Undelivered.Arn
            Condition:
              ArnEquals:
                aws:SourceArn: !GetAtt Rule.Arn

  ConsumerPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: All that trueshelf needs of AWS.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - sqs:ReceiveMessage
              - sqs:DeleteMessage
              - sqs:ChangeMessageVisibility
              - sqs:GetQueueAttributes
              - sqs:GetQueueUrl
            Resource:
              - !GetAtt Queue.Arn
              - !GetAtt Unprocessed.Arn
              - !GetAtt Undelivered.Arn

Outputs:
  QueueArn:
    Value: !GetAtt Queue.Arn
  UnprocessedArn:
    Value: !GetAtt Unprocessed.Arn
  UndeliveredArn:
    Value: !GetAtt Undelivered.Arn
  ConsumerPolicyArn:
    Description: Attach it to the role or user that trueshelf runs as.
    Value: !Ref ConsumerPolicy
