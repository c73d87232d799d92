/** Finds the command that starts Node in a base image. */
import { posix } from 'node:path';
import type { TarHeader } from 'modern-tar';
import type { JsonObject } from '../../core/json/json.ts';
import { fields, texts } from '../../core/json/view.ts';
import { InputError } from '../../core/problems.ts';
import { tarEntries } from '../../io/archive-stream.ts';
import { hiddenBy } from '../../io/archive.ts';
import { readBlob, type Blob } from '../../oci/content.ts';

const configView = fields({ config: fields({ Entrypoint: texts, Cmd: texts }) });

const isNode = (command: string): boolean => /^node(js)?$/.test(posix.basename(command));

/** Shell completions and the wrappers of packages have that name too. */
const isInBin = ({ name }: TarHeader): boolean => /\/bin\/\w+$/.test(name) && !name.includes('/node_modules/');

function isProgram(entry: TarHeader): boolean {
  const { name, type, mode = 0 } = entry;
  // A link may lead to a folder, unless it stands among programs.
  return isNode(name) && (type === 'symlink' ? isInBin(entry) : type !== 'directory' && (mode & 0o001) !== 0);
}

/** The entries that may be Node or hide it, with absolute names. */
async function entriesOfNote(layer: AsyncIterable<Buffer>): Promise<TarHeader[]> {
  const entries: TarHeader[] = [];
  for await (const { header, body } of tarEntries(layer)) {
    const entry = { ...header, name: posix.join('/', header.name) };
    if (isProgram(entry) || hiddenBy(entry.name) !== undefined) entries.push(entry);
    await body.cancel();
  }
  return entries;
}

/** From the top layer down, until one has it in a folder of programs. Failing that, the largest file counts. */
async function searchFiles(layers: readonly Blob[]): Promise<string | undefined> {
  const found: TarHeader[] = [];
  const hidden: string[] = [];
  for (const layer of layers.toReversed()) {
    const entries = await readBlob(layer, entriesOfNote);
    const isSeen = ({ name }: TarHeader): boolean =>
      !hidden.some((path) => `${name}/`.startsWith(posix.join(path, '/')));
    found.push(...entries.filter(isProgram).filter(isSeen));
    hidden.push(...entries.flatMap(({ name }) => hiddenBy(name) ?? []));
    if (found.some(isInBin)) break;
  }
  const bySize = found.toSorted((a, b) => b.size - a.size);
  return (bySize.find(isInBin) ?? bySize[0])?.name;
}

/** Most bases start Node themselves. Only where one does not are its files searched. */
export async function findNode(config: JsonObject, layers: readonly Blob[]): Promise<string> {
  const { Entrypoint, Cmd } = configView(config).config;
  const node = [...Entrypoint, ...Cmd].find((word) => !/\s/.test(word) && isNode(word)) ?? (await searchFiles(layers));
  if (node !== undefined) return node;
  throw new InputError({ message: 'the base has no program named node', remedy: 'Use a base with Node 20 or later.' });
}
