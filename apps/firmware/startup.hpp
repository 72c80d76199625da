#pragma once

/// The program. It says whether all went well.
bool run();
