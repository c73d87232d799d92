import { mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { randomUUID } from 'node:crypto';
import { sha256 } from '../../core/hash.ts';
import { codeOf } from '../../core/problems.ts';

const WORKSPACE = /^\.bindata-([0-9a-f]{8})-(\d+)-[0-9a-f]{8}$/;
const HOST = sha256(hostname()).slice(0, 8);
/** A turn takes a moment. This only ends the wait for another machine, or for a process whose id was reused. */
const LONGEST_TURN_MS = 60_000;

export const workspacesIn = (folder: string): string[] => readdirSync(folder).filter((name) => WORKSPACE.test(name));

function isInUse(folder: string, name: string): boolean {
  const modified = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs;
  // It has just gone, but its owner may be back.
  if (modified === undefined) return true;
  if (Math.abs(Date.now() - modified) > LONGEST_TURN_MS) return false;
  const [, host, pid] = WORKSPACE.exec(name) ?? [];
  if (host !== HOST) return true;
  try {
    // A turn is synchronous, so one under this process's id is from an earlier process.
    return Number(pid) !== process.pid && process.kill(Number(pid), 0);
  } catch (error) {
    return codeOf(error) !== 'ESRCH';
  }
}

/**
 * Runs `work` while no other run writes to `folder`. It gets an empty workspace, and those that killed runs left.
 * Each run puts up its workspace and then looks for others, so there is no shared lock to go stale.
 */
export async function takeTurn<T>(folder: string, work: (workspace: string, abandoned: string[]) => T): Promise<T> {
  const own = `.bindata-${HOST}-${process.pid}-${randomUUID().slice(0, 8)}`;
  const workspace = join(folder, own);
  for (;;) {
    mkdirSync(workspace, { recursive: true });
    const others = workspacesIn(folder).filter((name) => name !== own);
    if (!others.some((name) => isInUse(folder, name)))
      return work(
        workspace,
        others.map((name) => join(folder, name)),
      );
    rmSync(workspace, { recursive: true });
    await sleep(20 + Math.random() * 100);
  }
}
