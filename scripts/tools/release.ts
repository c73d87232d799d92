import { spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { run, temporaryFolder } from '../cluster/processes.ts';
import { ROOT } from '../program.ts';

/** The release that today's program must be able to take over from. */
export const PREVIOUS_RELEASE = '7ecb7382da0b11349841e35d8712886d8cabb30f';

/** A shallow clone lacks old commits, and an unpacked archive has no history at all. */
export function hasCommit(commit: string): boolean {
  return spawnSync('git', ['cat-file', '-e', `${commit}^{commit}`], { cwd: ROOT }).status === 0;
}

/** Builds the program of an earlier commit, unless out/ has it already, and gives its path. */
export async function provideRelease(commit: string): Promise<string> {
  const program = join(ROOT, 'out/releases', commit, 'bindata.mjs');
  if (existsSync(program)) return program;
  console.error(`Building release ${commit.slice(0, 7)} into ${dirname(program)}`);
  // Outside the repository, no import can fall back on today's node_modules.
  const { path: cwd, remove } = temporaryFolder('bindata-release-');
  try {
    await run('git', ['archive', '--output', join(cwd, 'source.tar'), commit], { cwd: ROOT });
    await run('tar', ['-xf', 'source.tar'], { cwd });
    await run('npm', ['ci', '--include=dev', '--ignore-scripts', '--prefer-offline', '--no-audit'], { cwd });
    await run(process.execPath, ['--import=tsx', 'scripts/build.ts'], { cwd });
    // Two test files may build at once, and neither may find half a program.
    const draft = `${program}.${process.pid}`;
    mkdirSync(dirname(program), { recursive: true });
    copyFileSync(join(cwd, 'out/bindata.js'), draft);
    renameSync(draft, program);
    return program;
  } finally {
    remove();
  }
}
