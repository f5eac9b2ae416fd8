// The frozen Sspmp, with Sspmpen and Smpmpdeleg. It stands in for paging, and shares one pool of
// entries with PMP.
#include "models/protection/bank.h"
#include "models/protection/pmp.h"
#include "models/protection/spmp.h"

namespace teesim {

namespace {

enum Csr : u16 {
    Siselect = 0x150,
    Sireg = 0x151,
    Sireg2 = 0x152,
    Spmpen = 0x183,
    Mpmpdeleg = Spmp::delegation_csr,
    Miselect = 0x350,
    Mireg = 0x351,
    Mireg2 = 0x352,
};

constexpr u16 user_bit = 0x100, shared_bit = 0x200;
constexpr unsigned select_bits = 12, pmpnum_bits = 7;
constexpr u64 first_select = 0x100;

class Sspmp final : public Spmp {
public:
    explicit Sspmp(const Settings &settings)
        : added(settings.spmp.entries), pool(added + settings.pmp.entries),
          pmp(pool, settings.pmp.grain), spmp(0, settings.pmp.grain) {
        spmp.enable(0);
        // As Spike resets PMP, for firmware that knows nothing of it.
        pmp.write_address(0, ~u64{0});
        pmp.write_config(0, all_rights | EntryRegisters::Napot);
    }

    const Mechanism *in_place_of_paging() const override { return this; }
    const std::vector<EntryRegisters> *pmp_entries() const override { return &pmp.entries(); }

    Rights rights(Range bytes, Privilege privilege) const override {
        if (spmp.size() == 0 || privilege == Privilege::Machine)
            return all_rights;
        return spmp.rules().rights(bytes, 0,
                                   [&](const Rule &rule) { return judge(rule, privilege); });
    }
    bool uniform(Range page) const override { return spmp.rules().uniform(page); }

    std::vector<u16> csrs() const override {
        std::vector<u16> numbers{Siselect,  Sireg,    Sireg2, Spmpen,
                                 Mpmpdeleg, Miselect, Mireg,  Mireg2};
        for (unsigned index = 0; index < Pmp::most_entries; ++index) {
            numbers.push_back(Pmp::first_address_csr + index);
            if (index % Bank::configs_per_csr == 0)
                numbers.push_back(Pmp::first_config_csr + Bank::config_csr_of(index));
        }
        return numbers;
    }

    u64 read_csr(u16 number) const override {
        switch (number) {
        case Siselect: return siselect;
        case Miselect: return miselect;
        case Sireg:
        case Mireg: return spmp.read_address(selected_for(number));
        case Sireg2:
        case Mireg2: return spmp[selected_for(number)].config;
        case Spmpen: return spmp.enabled();
        case Mpmpdeleg: return pmp.size();
        default:
            return number < Pmp::first_address_csr
                       ? pmp.read_configs(Bank::first_entry_in(number - Pmp::first_config_csr))
                       : pmp.read_address(number - Pmp::first_address_csr);
        }
    }

    void write_csr(u16 number, u64 value) override {
        const u64 index = selected_for(number);
        switch (number) {
        case Siselect: siselect = value & low_bits(select_bits); break;
        case Miselect: miselect = value & low_bits(select_bits); break;
        case Sireg:
        case Mireg:
            if (number == Mireg || !spmp.address_locked(index))
                spmp.write_address(index, value);
            break;
        case Sireg2:
        case Mireg2:
            if (number == Mireg2 || !spmp[index].locked())
                spmp.write_config(index, legal_config(value));
            break;
        case Spmpen: enable(value); break;
        case Mpmpdeleg: delegate_from(std::min<u64>(value & low_bits(pmpnum_bits), pool)); break;
        default: write_pmp(number, value);
        }
    }

    void transfer(Archive &archive) override { archive(pmp, spmp, siselect, miselect); }

    // Any entry of the pool may be delegated, so each has U, SHARED and a bit of spmpen.
    u64 storage_bits() const override {
        return added * pmp.bits_per_entry() + 3 * pool + pmpnum_bits + u64{2} * select_bits;
    }

private:
    Rights judge(const Rule &rule, Privilege privilege) const {
        const Rights given = rule.given();
        if (!(rule.config & shared_bit)) {
            const auto owner = rule.config & user_bit ? Privilege::User : Privilege::Supervisor;
            return unshared_rights(given, owner, privilege);
        }
        if (privilege == Privilege::User && given & write)
            return given & execute ? execute : read;
        return given;
    }

    // The reserved encodings are W without R, and SHARED without U.
    static u16 legal_config(u64 value) {
        const u16 reserved = (value & read ? 0 : write) | (value & user_bit ? 0 : shared_bit);
        return value & (Bank::config_mask | user_bit | shared_bit) & ~reserved;
    }

    u64 selected_for(u16 number) const {
        return (number >= Miselect ? miselect : siselect) - first_select;
    }

    void enable(u64 wanted) {
        u64 enabled = 0;
        for (unsigned index = 0; index < spmp.size(); ++index)
            enabled |= (spmp[index].locked() ? spmp.enabled() : wanted) & u64{1} << index;
        spmp.enable(enabled);
    }

    // Entries keep their contents as they change sides.
    void delegate_from(unsigned pmpnum) {
        for (unsigned index = pmpnum; index < pmp.size(); ++index)
            if (pmp[index].locked())
                return;
        std::vector<EntryRegisters> &kept = pmp.edit(), &delegated = spmp.edit();
        kept.insert(kept.end(), delegated.begin(), delegated.end());
        delegated.assign(kept.begin() + pmpnum, kept.end());
        kept.resize(pmpnum);
        enable(spmp.enabled());
    }

    void write_pmp(u16 number, u64 value) {
        if (number < Pmp::first_address_csr) {
            const unsigned first = Bank::first_entry_in(number - Pmp::first_config_csr);
            for (unsigned index = 0; index < Bank::configs_per_csr; ++index)
                if (!pmp[first + index].locked())
                    pmp.write_config(first + index, legal_config(value >> 8 * index & 0xff));
        } else if (!pmp.address_locked(number - Pmp::first_address_csr)) {
            pmp.write_address(number - Pmp::first_address_csr, value);
        }
    }

    u64 added, pool;
    Bank pmp, spmp;
    u64 siselect = 0, miselect = 0;
};

REGISTER_MODEL(SpmpVariants, "sspmp", Sspmp);

} // namespace

} // namespace teesim
