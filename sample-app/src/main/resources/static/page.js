import { Card } from './card.js';
import { readJobs } from './endpoint.js';

const POLL_MILLIS = 500;
const list = document.getElementById('jobs');
const trouble = document.getElementById('trouble');
const cards = new Map();

function show({ jobs, now }) {
  for (const [name, card] of cards) {
    if (!jobs.some(job => job.name === name)) {
      card.element.remove();
      cards.delete(name);
    }
  }
  for (const job of jobs) {
    if (!cards.has(job.name)) {
      cards.set(job.name, new Card(job.name));
      list.append(cards.get(job.name).element);
    }
    // The instance's clock, because the browser's may be anywhere.
    cards.get(job.name).show(job, Date.parse(now));
  }
}

function report(message) {
  // Writing the same alert again would make a screen reader repeat it.
  if (trouble.textContent !== message) trouble.textContent = message;
  trouble.hidden = !message;
  list.classList.toggle('stale', Boolean(message));
}

async function poll() {
  try {
    show(await readJobs());
    report('');
  } catch (error) {
    report(`Not live, still trying. ${error.message}`);
  }
  setTimeout(poll, POLL_MILLIS);
}

poll();
