import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { refuseNewerFormat } from '../../core/payload/formats.ts';
import { parseJson, stringifyJson, type Json } from '../../core/json/json.ts';
import { INDEX_FILE } from '../../core/payload/payload.ts';
import { fields, texts } from '../../core/json/view.ts';
import { changesIn, foldersOf, isPayloadPath, refuseLinkedFolders, type Changes } from './existing.ts';
import { takeTurn, workspacesIn } from './turn.ts';

const JOURNAL = 'journal.json';
const JOURNAL_FORMAT = 1;

const journalView = fields({ write: texts, remove: texts });

/**
 * Brings the payload in `folder` up to date, and touches no other file.
 * New bytes go to a workspace first, so a full disk changes nothing. The journal then commits to them: what is left
 * is renames, and if this run is killed among those, the next one finishes them.
 */
export async function writePayload(folder: string, files: ReadonlyMap<string, Uint8Array>): Promise<Changes> {
  return takeTurn(folder, (workspace, abandoned) => {
    try {
      for (const other of abandoned) finish(folder, other);
      const changes = changesIn(folder, files);
      stage(workspace, changes, files);
      return changes;
    } finally {
      finish(folder, workspace);
    }
  });
}

/** Finishes the write of a run that was killed, so that its pins hold. */
export async function recover(folder: string): Promise<void> {
  if (!existsSync(folder) || workspacesIn(folder).length === 0) return;
  await takeTurn(folder, (workspace, abandoned) => {
    for (const other of [workspace, ...abandoned]) finish(folder, other);
  });
}

function stage(workspace: string, { added, changed, removed }: Changes, files: ReadonlyMap<string, Uint8Array>): void {
  // The index goes last: until then, readers see that the folder does not match it.
  const write = [...added, ...changed].toSorted((a, b) => Number(a === INDEX_FILE) - Number(b === INDEX_FILE));
  for (const [position, file] of write.entries())
    writeFileSync(join(workspace, String(position)), files.get(file) ?? '');
  // Folders take space too, so they are made while the run can still back out.
  for (const parent of foldersOf(write)) mkdirSync(join(dirname(workspace), parent), { recursive: true });
  const draft = join(workspace, `${JOURNAL}.draft`);
  writeFileSync(draft, stringifyJson({ formatVersion: JOURNAL_FORMAT, write, remove: removed }));
  renameSync(draft, join(workspace, JOURNAL));
}

function readJournal(workspace: string): Json {
  try {
    return parseJson(readFileSync(join(workspace, JOURNAL), 'utf8'));
  } catch {
    return null;
  }
}

/** Carries out a workspace's journal, if it has one, and removes the workspace. Safe to repeat. */
function finish(folder: string, workspace: string): void {
  const journal = readJournal(workspace);
  refuseNewerFormat(journal, JOURNAL_FORMAT, join(workspace, JOURNAL));
  const { write, remove: listed } = journalView(journal);
  const remove = listed.filter(isPayloadPath);
  refuseLinkedFolders(folder, [...write.filter(isPayloadPath), ...remove]);
  for (const file of remove) rmSync(join(folder, file), { force: true });
  for (const [position, file] of write.entries()) {
    const staged = join(workspace, String(position));
    if (!isPayloadPath(file) || !existsSync(staged)) continue;
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    renameSync(staged, join(folder, file));
  }
  for (const parent of foldersOf(remove).toSorted().toReversed()) {
    const path = join(folder, parent);
    if (existsSync(path) && readdirSync(path).length === 0) rmdirSync(path);
  }
  rmSync(workspace, { recursive: true, force: true });
}
