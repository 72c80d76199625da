// Selective acknowledgments (RFC 2018). They are advice: a sender frees nothing for them, and a receiver may
// throw away what it has reported. That is what lets the policy evict out-of-order data.
#include "tcp/tcp_internal.hpp"

namespace pbufkit::detail::tcp {
namespace {

constexpr std::uint8_t permitted_kind = 4;
constexpr std::uint8_t blocks_kind = 5;
constexpr std::uint32_t padding = 0x0101'0000;  // Two no-operations, so that what follows is aligned.
constexpr std::size_t sack_block_size = 8;

/// Gives the run of pieces that begins with `piece`, and moves past it.
SequenceRange next_run(const Piece*& piece) {
    SequenceRange run{piece->position, piece->position};
    for (; piece != nullptr && piece->position == run.end; piece = piece->next) run.end = piece->end();
    return run;
}

/// Joins it with the ranges that it touches. If the board is full the highest is forgotten, which at worst is
/// resent.
void add_range(Scoreboard& board, SequenceRange added) {
    std::size_t kept = 0;
    for (const SequenceRange range : std::span(board.ranges).first(board.count)) {
        if (before(range.end, added.begin) || after(range.begin, added.end)) {
            board.ranges[kept++] = range;
        } else {
            added = {before(range.begin, added.begin) ? range.begin : added.begin,
                     wire::later_of(range.end, added.end)};
        }
    }
    for (SequenceRange& range : std::span(board.ranges).first(kept)) {
        if (after(range.begin, added.begin)) std::swap(range, added);
    }
    if (kept < board.ranges.size()) board.ranges[kept++] = added;
    board.count = u8(kept);
}

void forget_acknowledged(Scoreboard& board, Sequence una) {
    std::size_t kept = 0;
    for (const SequenceRange range : std::span(board.ranges).first(board.count)) {
        if (after(range.begin, una)) {
            board.ranges[kept++] = range;
        } else if (after(range.end, una)) {
            // The ACK stops short of what was reported, so the peer has thrown data away. That is lost too.
            board.resent_until = una;
            break;
        }
    }
    board.count = u8(kept);
}

}  // namespace

void read_sack_options(wire::Bytes options, SackOptions& sack) {
    sack.permitted = wire::find_tcp_option(options, permitted_kind).data() != nullptr;
    wire::Bytes blocks = wire::find_tcp_option(options, blocks_kind);
    for (; blocks.size() >= sack_block_size && sack.count < sack.blocks.size();
         blocks = blocks.subspan(sack_block_size)) {
        sack.blocks[sack.count++] = {wire::get32(blocks.data()), wire::get32(&blocks[4])};
    }
}

wire::Bytes write_sack_permitted(OptionBytes& room) {
    wire::put32(room.data(), padding | permitted_kind << 8U | 2U);
    return std::span(room).first(4);
}

/// The block of the latest segment comes first, as section 4 demands. The lowest follow, since they are
/// repaired first.
wire::Bytes write_sack_blocks(const Tcb& tcb, OptionBytes& room) {
    const std::size_t most = std::min<std::size_t>(room.size(), tcb.snd.mss);
    std::size_t size = 4;
    for (const bool wants_latest : {true, false}) {
        for (const Piece* piece = tcb.rcv.out_of_order; piece != nullptr && size + sack_block_size <= most;) {
            const SequenceRange run = next_run(piece);
            if ((tcb.rcv.latest - run.begin < run.end - run.begin) != wants_latest) continue;
            wire::put32(&room[size], run.begin);
            wire::put32(&room[size + 4], run.end);
            size += sack_block_size;
        }
    }
    wire::put32(room.data(), padding | blocks_kind << 8U | u32(size - 2));
    return std::span(room).first(size == 4 ? 0 : size);
}

PBUFKIT_RARE bool update_scoreboard(Tcb& tcb, const SackOptions& sack) {
    Scoreboard& board = tcb.scoreboard;
    const Sender& snd = tcb.snd;
    forget_acknowledged(board, snd.una);
    bool has_news = false;
    for (const SequenceRange block : std::span(sack.blocks).first(sack.count)) {
        const std::uint32_t begin = block.begin - snd.una;
        const std::uint32_t end = block.end - snd.una;
        if (begin == 0 || begin >= end || end > snd.max - snd.una) continue;
        has_news |= missing_between(board, block.begin, block.end) != 0;
        add_range(board, block);
    }
    return has_news;
}

std::uint32_t missing_between(const Scoreboard& board, Sequence from, Sequence to) {
    std::uint32_t missing = ahead(from, to);
    for (const SequenceRange range : std::span(board.ranges).first(board.count)) {
        missing -= ahead(wire::later_of(from, range.begin), before(to, range.end) ? to : range.end);
    }
    return missing;
}

}  // namespace pbufkit::detail::tcp
