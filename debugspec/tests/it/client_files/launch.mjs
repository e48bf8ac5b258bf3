// Launches a browser with a real client, and prints the title of a page: node launch.mjs MODULE EXECUTABLE URL

const [module, executablePath, url] = process.argv.slice(2);
const client = await import(module);
const browser = await (client.chromium ?? client.default).launch({ executablePath });
const page = await browser.newPage();
await page.goto(url);
console.log(await page.title());
await browser.close();
