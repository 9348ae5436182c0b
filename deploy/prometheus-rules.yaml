# Every node reports the same database, hence `max`. Scrape under the job name `trueshelf`.
groups:
  - name: trueshelf
    rules:
      - alert: TrueshelfDown
        expr: absent(up{job="trueshelf"} == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No trueshelf node answers. Events wait in their queues.
      - alert: TrueshelfDatabaseDown
        expr: trueshelf_database_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} can't use its database, and takes in no event."
      - alert: TrueshelfStalled
        expr: max by (kind) (trueshelf_alerts{kind=~"credentials_refused|backlog_too_old|not_found_wave|held_flood"}) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.kind }}: the console's overview says what to do."
      - alert: TrueshelfNeedsAttention
        expr: max by (kind) (trueshelf_alerts{kind!~"credentials_refused|backlog_too_old|not_found_wave|held_flood"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.kind }}: the console's overview says what to do."
      - alert: TrueshelfQueueFailing
        expr: max(trueshelf_failing_consumers) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A queue can't be consumed. `trueshelf doctor` says why.
      - alert: TrueshelfThrottled
        expr: >-
          sum(rate(trueshelf_amazon_calls_total{outcome="throttled"}[10m]))
          / sum(rate(trueshelf_amazon_calls_total[10m])) > 0.1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Amazon throttles over a tenth of calls. If other software shares the application, lower `quota_share`.
      - alert: TrueshelfListingsFailing
        expr: max(trueshelf_listings_by_freshness{freshness="failing"}) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} listings can't be read from Amazon."
      - alert: TrueshelfDestinationBehind
        expr: max by (destination) (trueshelf_destination_behind) > 10000
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.destination }} is {{ $value }} changes behind the feed."
