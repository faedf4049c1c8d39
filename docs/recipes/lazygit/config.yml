disableStartupPopups: true
update:
  method: never
git:
  autoFetch: false
gui:
  showRandomTip: false
refresher:
  refreshInterval: 3600
