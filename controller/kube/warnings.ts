import { EVENT, LEASE, SECRET } from '../../core/kube/kinds.ts';
import { describeRef, groupOf, isKind, type ObjectRef } from '../../core/kube/object.ts';
import { summarize, unique } from '../../core/lists.ts';

/** What the API server said beside its answer to a write. */
export type ServerWarning = { readonly ref: ObjectRef; readonly text: string; readonly isDryRun: boolean };

const WARNING = /(\d{3}) \S+ "((?:[^"\\]|\\.)*)"/g;
/** A migration may write any number of resources, and a webhook may have other words for each. */
const MOST_TEXTS = 500;
const MOST_OBJECTS = 2000;

/** Kubernetes uses only the code 299. The others come from caches on the way. */
export function warningsIn(header = ''): string[] {
  return [...Buffer.from(header, 'latin1').toString().matchAll(WARNING)]
    .filter(([, code, text]) => code === '299' && text !== '')
    .map(([, , text = '']) => text.replace(/\\(.)/g, '$1').replace(/\p{Cc}/gu, ' '));
}

/** These are written all the time, and a warning about an Event would lead to another Event. */
function isRoutine(ref: ObjectRef): boolean {
  return isKind(ref, EVENT) || isKind(ref, LEASE) || groupOf(ref) === 'authorization.k8s.io';
}

/** The server's own check of a key pair quotes nothing, but a policy or a webhook may. */
function shown({ ref, text }: ServerWarning): string {
  if (!isKind(ref, SECRET) || text.startsWith('tls: ')) return text;
  return 'a warning is left out, as it may quote the Secret; "kubectl apply --dry-run=server" shows it';
}

type Heard = { readonly first: string; readonly objects: Set<string>; readonly untold: string[] };

/** Tells each warning once, with the first object that got it. The other objects are named when `flush` is called. */
export class WarningFilter {
  readonly #tell: (message: string) => void;
  readonly #heard = new Map<string, Heard>();

  constructor(tell: (message: string) => void) {
    this.#tell = tell;
  }

  hear(warning: ServerWarning): void {
    if (isRoutine(warning.ref)) return;
    const [object, text] = [describeRef(warning.ref), shown(warning)];
    const heard = this.#heard.get(text);
    if (!heard) return this.#tellFirst(object, text);
    if (heard.objects.has(object) || heard.objects.size >= MOST_OBJECTS) return;
    heard.objects.add(object);
    heard.untold.push(object);
  }

  flush(): void {
    const messages = [...this.#heard.values()]
      .filter(({ untold }) => untold.length > 0)
      .map(({ first, objects, untold }) => {
        const others = objects.size >= MOST_OBJECTS ? ', at the least' : '';
        return `${summarize(untold.splice(0))}${others}: the same warning as for ${first}`;
      });
    for (const message of unique(messages)) this.#tell(message);
  }

  #tellFirst(object: string, text: string): void {
    const [oldest = ''] = this.#heard.keys();
    if (this.#heard.size >= MOST_TEXTS) this.#heard.delete(oldest);
    this.#heard.set(text, { first: object, objects: new Set([object]), untold: [] });
    this.#tell(`${object}: ${text}`);
  }
}
