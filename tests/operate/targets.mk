CI_TARGETS += console-browser console-scale
.PHONY: console-browser console-scale console-screenshot

console-browser: chromium ## Drive the console in headless Chromium; pictures go to .cache/console
	mkdir -p $(CACHE)/console
	go test -tags browser -count=1 ./tests/operate -run '^TestBrowser' -screenshots $(CACHE)/console

console-scale: ## Count what console pages read with 100,000 entries stored
	go test -count=1 ./tests/operate -run '^TestPageReadsInProportionToWhatItShows$$' -entries 100000

console-screenshot: console-browser ## Retake docs/console.png
	install -m 644 $(CACHE)/console/console.png docs/console.png
