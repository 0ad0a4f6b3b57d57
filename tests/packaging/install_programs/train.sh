# Makes the files that embed.c loads. The times have bumps that no trend follows, so that the model keeps trees.
awk 'BEGIN { print "n,layout,time"
  for (n = 1; n <= 40; n++) { print n ",rows," n * (n > 10 && n < 20 ? 5 : 1); print n ",blocks," n * (n > 30 ? 0.3 : 2) } }' > times.csv
awk 'BEGIN { for (i = 1; i <= 300; i++) print i, 900 * i, 0, 100 * (1 + i % 5) + i % 7 * 30, 4, -1, -1, 4, 7200, -1, 1, 1 + i % 5, 1, 1, 1, 1, -1, -1 }' > log.swf
perfcast import app times.csv --machine here && perfcast train app --out app.model &&
  perfcast jobs train log.swf --out site.jobs && head -c 500 app.model > cut.model
